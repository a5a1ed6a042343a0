"use strict";
const byId = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const token = new URLSearchParams(location.search).get("token");
const { limit, media } = byId("form").dataset;
const chosen = new Map(); // "Recording" and "Transcript" -> file
const sample = new Audio();
let answer = null; // the last one that had speakers or a report
let madeTranscript = null;
let request = null;

function showView(name, focus) {
  sample.pause();
  for (const view of ["choosing", "working", "roles", "result"]) byId(view).hidden = view !== name;
  focus.focus();
}

function showError(message) {
  byId("error").textContent = message;
  byId("error").hidden = !message;
}

function kindOf(file) {
  return media.split(" ").some((suffix) => file.name.toLowerCase().endsWith(suffix)) ? "Recording" : "Transcript";
}

function addFiles(files) {
  if (new Set(files.map(kindOf)).size < files.length) {
    showError("Choose one interview: a recording, a transcript, or one of each.");
    return;
  }
  for (const file of files) chosen.set(kindOf(file), file);
  listFiles();
}

function listFiles() {
  answer = madeTranscript = null;
  const items = [...chosen].map(([kind, file]) => {
    const remove = make("button", { type: "button", textContent: "Remove", ariaLabel: `Remove ${file.name}` });
    remove.addEventListener("click", () => {
      chosen.delete(kind);
      listFiles();
    });
    const item = make("li");
    item.append(make("span", { textContent: `${kind}: ${file.name}` }), remove);
    return item;
  });
  byId("chosen").replaceChildren(...items);
  const tooLarge = [...chosen.values()].reduce((size, file) => size + file.size, 0) > limit * 1e6;
  showError(tooLarge ? `That is over this server's limit of ${limit} MB. Save the sound alone, without video.` : "");
  byId("submit").disabled = !chosen.size || tooLarge;
  showView("choosing", byId(byId("submit").disabled ? "files" : "submit"));
}

function showProgress({ stage, done }) {
  if (byId("stage").textContent !== `${stage}…`) byId("stage").textContent = `${stage}…`;
  if (done === null) byId("progress").removeAttribute("value");
  else byId("progress").value = done;
}

function score(roles = []) {
  const form = new FormData();
  for (const file of [...chosen.values(), ...(madeTranscript ? [madeTranscript] : [])]) form.append("files", file);
  for (const [role, name] of roles) form.append(role, name);
  for (const option of ["channel", "encoding"]) if (byId(option).value) form.append(option, byId(option).value);
  const started = Date.now();
  const tick = () => (byId("elapsed").textContent = `${Math.round((Date.now() - started) / 1000)} s`);
  const timer = setInterval(tick, 1000);
  request = new XMLHttpRequest();
  request.open("POST", "api/review");
  if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
  request.upload.onprogress = ({ loaded, total }) => showProgress({ stage: "Sending", done: loaded / total });
  // Each finished line of the answer gives the progress; the last line is the result.
  request.onprogress = () => {
    const line = request.responseText.split("\n").at(-2);
    if (request.status === 200 && line) showProgress(JSON.parse(line));
  };
  request.onload = () => receive(request.responseText.split("\n").at(-1));
  request.onerror = () => fail("The server did not answer. Check that lowtone serve is still running.");
  request.onabort = () => fail("");
  request.onloadend = () => clearInterval(timer);
  request.send(form);
  tick();
  showProgress({ stage: "Sending", done: 0 });
  showView("working", byId("stage"));
}

function fail(message) {
  showView("choosing", byId("submit"));
  showError(message);
}

function receive(text) {
  if (!text.startsWith("{")) return fail(`The server's answer was cut short (status ${request.status}). Try again.`);
  const received = JSON.parse(text);
  if (received.detail) return fail(received.detail);
  answer = received;
  if (answer.transcript) madeTranscript = new File([answer.transcript], `${answer.id}.csv`);
  if (answer.report) return showReport();
  if (answer.speakers.length < 2) return fail(answer.errors.join("\n"));
  const unclear = answer.speakers.every((speaker) => !speaker.role);
  askRoles(unclear ? "This is not clear from the files, so nothing has been scored yet." : answer.errors.join(" "));
}

function showReport() {
  const participants = answer.speakers.filter((speaker) => speaker.role === "participant");
  byId("participant").textContent = participants.map((speaker) => speaker.name).join(", ") || "the only voice";
  byId("change").hidden = answer.speakers.length < 2;
  // A new frame, so that the browser's Back button does not bring up an earlier interview.
  replaceFrame(URL.createObjectURL(new Blob([answer.report], { type: "text/html" })));
  showView("result", byId("report"));
}

function replaceFrame(src) {
  const old = byId("report");
  URL.revokeObjectURL(old.src);
  old.replaceWith(make("iframe", { id: old.id, title: old.title, src }));
}

function askRoles(reason) {
  byId("why").textContent = `${reason} Tick the person being interviewed, under each name that they have.`.trim();
  byId("speakers").replaceChildren(...answer.speakers.map(speakerChoice));
  noteRoles();
  showView("roles", byId("speakers").querySelector("input"));
}

function speakerChoice({ name, role, lines, start, end }) {
  const choice = byId("speaker").content.cloneNode(true);
  Object.assign(choice.querySelector("input"), { value: name, checked: role === "participant" });
  choice.querySelector("strong").textContent = name;
  choice.querySelector(".lines").append(...lines.map((line) => make("q", { textContent: line, dir: "auto" })));
  const listen = choice.querySelector("button");
  Object.assign(listen, { hidden: start === null || !chosen.has("Recording"), ariaLabel: `Listen to ${name}` });
  listen.addEventListener("click", () => {
    URL.revokeObjectURL(sample.src.split("#")[0]);
    sample.src = `${URL.createObjectURL(chosen.get("Recording"))}#t=${start},${Math.min(end ?? Infinity, start + 8)}`;
    sample.play().catch((error) => error.name === "AbortError" || (listen.textContent = "Cannot play"));
  });
  return choice;
}

const boxes = () => [...byId("speakers").querySelectorAll("input")];
const noteRoles = () => (byId("rescore").disabled = !boxes().some((box) => box.checked));

// Marks live only in the report's frame until they are exported.
function closeReport() {
  const unsaved = byId("report").contentDocument?.body?.hasAttribute("data-unsaved");
  if (unsaved && !confirm("Your marks have not been exported. Leave them?")) return false;
  replaceFrame("about:blank");
  return true;
}

function save(page, name) {
  make("a", { href: URL.createObjectURL(new Blob([page], { type: "text/html" })), download: name }).click();
}

const on = (id, type, action) =>
  byId(id).addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    action(event);
  });
on("files", "change", ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
});
on("form", "submit", () => {
  madeTranscript = null;
  score();
});
on("cancel", "click", () => request.abort());
on("roles", "change", noteRoles);
on("roles", "submit", () => closeReport() && score(boxes().map((box) => [box.checked ? "participant" : "interviewer", box.value])));
on("back", "click", () => (answer.report ? showView("result", byId("change")) : fail("")));
on("change", "click", () => {
  byId("report").contentDocument.querySelector("audio")?.pause();
  askRoles("");
});
on("save", "click", () => save(answer.report, `${answer.id}.html`));
on("share", "click", () => save(answer.anonymous_report, "report-for-sharing.html"));
on("print", "click", () => byId("report").contentWindow.print());
on("again", "click", () => {
  if (!closeReport()) return;
  chosen.clear();
  byId("form").reset();
  listFiles();
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && !byId("choosing").hidden) addFiles([...event.dataTransfer.files]);
  });
}
byId("openapi").search = location.search;
