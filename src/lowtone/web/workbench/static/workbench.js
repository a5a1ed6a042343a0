// What every screen does: send its forms, and follow the work in the background.
export const byId = (id) => document.getElementById(id);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
// Each says whether a reload would interrupt the user.
export const busy = [];
// A reload would also cancel the way to another page.
let leaving = false;

export function leaveFor(address, how = "assign") {
  leaving = true;
  location[how](address);
}

// Only while the page is busy: any such listener lets a reload in Chromium cancel an address that the user has typed.
const refuse = (event) => event.preventDefault();
export const askBeforeLeaving = (asks) => (asks ? addEventListener : removeEventListener)("beforeunload", refuse);

// The answer's JSON, or an error with a sentence for the user and the answer's status.
export async function ask(address, { json, ...options } = {}) {
  if (json) Object.assign(options, { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } });
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("lowtone is not answering. Check that it is still running.");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.detail ?? "lowtone met a fault of its own. Try again."), { status: response.status });
}

export function showError(within, message) {
  within.querySelector(":scope > .notice")?.remove();
  if (!message) return;
  within.append(make("p", { className: "notice bad message", role: "alert", textContent: message }));
  within.lastChild.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  leaving ||= Boolean(target.closest("a[href]:not([download], [href^='#'])"));
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") === "get") return void (leaving = true);
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.ask && !confirm(form.dataset.ask))) return;
  form.ariaBusy = "true";
  try {
    const { go } = await ask(form.getAttribute("action"), { method: "POST", body: new FormData(form, event.submitter) });
    if (go) leaveFor(go);
    else if (form.closest("#working") && busy.some((is) => is())) form.ariaBusy = null;
    else location.reload();
  } catch (error) {
    showError(form, error.message);
    form.ariaBusy = null;
  }
});

let typed = false;
document.addEventListener("input", ({ target }) => (typed ||= target.type !== "file" && Boolean(target.form)));
busy.push(() => typed, () => [...document.querySelectorAll("audio")].some((audio) => !audio.paused));

function showJob(job) {
  byId("working").hidden = !job;
  if (!job) return;
  if (byId("working-title").textContent !== job.title) byId("working-title").textContent = job.title;
  byId("working-detail").textContent = job.detail;
  byId("working-number").value = job.number;
  if (job.done === null) byId("working-progress").removeAttribute("value");
  else byId("working-progress").value = job.done;
}

async function renewFigures() {
  if (!byId("figures")) return;
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  byId("figures").replaceChildren(...page.getElementById("figures").children);
}

async function followWork() {
  const { study, awaited } = document.body.dataset;
  let numbers = awaited.split(" ").filter(Boolean).map(Number);
  for (let round = 1; ; round++) {
    const now = await ask(`/work/now?${new URLSearchParams(study ? { study } : {})}`).catch(() => null);
    byId("offline").hidden = Boolean(now);
    if (now) showJob(now.job);
    const isSending = document.querySelector("form[aria-busy]");
    if (now && !isSending && numbers.some((number) => !now.open.includes(number))) {
      if (!leaving && !busy.some((is) => is())) return location.reload();
      byId("finished").hidden = false;
      numbers = [];
    }
    if (now?.job && round % 8 === 0) await renewFigures().catch(() => {});
    await pause(now?.open.length ? 600 : 3000);
  }
}

// A stored report is shown at its full height, without its own masthead.
function fit(frame) {
  const page = frame.contentDocument;
  page.head.append(make("style", { textContent: "body > .masthead { display: none } main { max-width: none; padding: 0 }" }));
  new ResizeObserver(() => (frame.style.height = `${page.documentElement.offsetHeight + 2}px`)).observe(page.body);
}

for (const frame of document.querySelectorAll(".stored")) {
  frame.addEventListener("load", () => fit(frame));
  if (frame.contentDocument.readyState === "complete" && frame.contentDocument.URL !== "about:blank") fit(frame);
}
// The token is now in a cookie, and need not stay on the screen.
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", location.pathname);
// Back shows the project as it is now.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
followWork();
