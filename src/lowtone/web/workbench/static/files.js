// Copy chosen files into the project, one at a time, so that a copy that is cut off can go on later.
import { ask, askBeforeLeaving, busy, byId, leaveFor, showError } from "./workbench.js";

let copying = null;

const firstFew = (names) => names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");

function showProgress(name, sent, total, started) {
  const minutes = Math.ceil((((Date.now() - started) / sent) * (total - sent)) / 60_000);
  const left = Date.now() - started < 3000 || !sent ? "" : minutes > 1 ? ` · about ${minutes} minutes left` : " · under a minute left";
  byId("copying-detail").textContent = name + left;
  byId("copying-progress").value = total ? sent / total : 0;
}

// Unlike fetch, this tells how much of a large file has gone.
function send(address, file, onProgress) {
  return new Promise((done, fail) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("PUT", address);
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onload = () => (request.status < 300 ? done() : fail(new Error(request.response?.detail)));
    request.onerror = () => fail(new Error(`${file.name} was not copied. It may have changed since you chose it, or lowtone has stopped. Choose the files again; those that are here already are skipped.`));
    request.onabort = () => fail(new DOMException("", "AbortError"));
    copying.signal.throwIfAborted();
    copying.signal.onabort = () => request.abort();
    request.send(file);
  });
}

async function copy(chosen, sheet = false) {
  if (copying || !chosen.length) return;
  const [card, address] = [byId(sheet ? "sheet" : "bring"), byId("bring").dataset.address];
  const files = new Map(chosen.map(({ name, file }) => [name, file]));
  copying = new AbortController();
  askBeforeLeaving(true);
  showError(card, "");
  byId("read").disabled = true;
  try {
    const json = chosen.map(({ name, file }) => ({ name, size: file.size, modified: file.lastModified }));
    const plan = await ask(`${address}/plan?sheet=${sheet}`, { method: "POST", json });
    let { copies } = plan;
    if (plan.passed_over.length) sessionStorage.setItem("passed-over", firstFew(plan.passed_over));
    const clashes = copies.filter((one) => one.replaces).map((one) => one.name);
    if (clashes.length && !confirm(`The study has an earlier version of ${firstFew(clashes)}. Replace it?`)) {
      copies = copies.filter((one) => !one.replaces);
    }
    const [total, started] = [copies.reduce((sum, one) => sum + files.get(one.name).size, 0), Date.now()];
    let sent = 0;
    byId("copying").hidden = false;
    for (const { name, place, replaces } of copies) {
      const file = files.get(name);
      const query = new URLSearchParams({ place, modified: file.lastModified, replace: replaces });
      await send(`${address}/copy?${query}`, file, (loaded) => showProgress(name, sent + loaded, total, started));
      sent += file.size;
    }
  } catch (error) {
    if (error.name !== "AbortError") {
      byId("copying").hidden = true;
      byId("read").disabled = !byId("held");
      return showError(card, error.message);
    }
  } finally {
    copying = null;
    askBeforeLeaving(false);
  }
  leaveFor(sheet ? `?${new URLSearchParams({ sheet: chosen[0].name })}` : location.pathname + location.search, "replace");
}

if (byId("bring")) {
  // The page is loaded anew after a copy.
  const passedOver = sessionStorage.getItem("passed-over");
  sessionStorage.removeItem("passed-over");
  if (passedOver) [byId("passed-over").hidden, byId("passed-names").textContent] = [false, passedOver];
  for (const input of document.querySelectorAll("input[type=file]")) {
    input.addEventListener("change", () => {
      copy([...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file })), input.id === "sheet-file");
      input.value = "";
    });
  }
  onDrop((chosen, target) => copy(chosen, chosen.length === 1 && Boolean(target.closest?.("#sheet"))));
  byId("stop-copying").addEventListener("click", () => copying?.abort());
  busy.push(() => Boolean(copying));
}
