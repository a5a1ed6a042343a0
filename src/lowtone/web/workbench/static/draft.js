// A transcript that saves itself. "Saved" is shown only once the server has it on the disk.
import { ask, askBeforeLeaving, busy, byId, pause } from "./workbench.js";

const source = byId("draft");
const sound = byId("sound");
export const draft = source && JSON.parse(source.textContent);
let edits = 0;
let savedEdits = 0;
let saving = null;
let timer = null;
let following = false;
let stopAt = null;

function showSaved(text, failed = false) {
  if (byId("saved").textContent !== text) byId("saved").textContent = text;
  byId("saved").classList.toggle("unsaved", failed);
}

export function changed(wait = 0) {
  edits++;
  askBeforeLeaving(true);
  showSaved("Saving…");
  clearTimeout(timer);
  timer = setTimeout(flush, wait);
}

const flush = () => (saving ??= save().finally(() => (saving = null)));

async function save() {
  while (savedEdits < edits) {
    const sent = edits;
    try {
      draft.version = (await ask(source.dataset.address, { method: "PUT", json: draft })).version;
      savedEdits = sent;
    } catch (error) {
      showSaved(`Not saved. ${error.message}`, true);
      if (error.status < 500) return;
      timer = setTimeout(flush, 1500);
      return;
    }
  }
  askBeforeLeaving(false);
  showSaved("Saved");
  follow();
}

// Until the score and the sound have come.
async function follow() {
  if (following) return;
  following = true;
  for (let waiting = true; waiting; await pause(200)) {
    const seen = savedEdits;
    const state = await ask(source.dataset.state).catch(() => null);
    if (!state) {
      await pause(2000);
      continue;
    }
    const score = state.pending ? "Scoring…" : state.score;
    if (byId("score-now") && byId("score-now").textContent !== score) byId("score-now").textContent = score;
    if (sound && state.sound.ready && !sound.src) sound.src = sound.dataset.source;
    if (sound) [sound.hidden, byId("no-sound").hidden] = [!state.sound.ready, state.sound.ready];
    if (state.sound.fault) byId("no-sound").textContent = `The recording cannot be played. ${state.sound.fault}`;
    waiting = state.pending || state.sound.pending || seen !== savedEdits;
    following = waiting;
  }
}

export function play(start, end) {
  if (!sound?.src) return;
  sound.currentTime = start;
  stopAt = end > start ? { start, end } : null;
  sound.play().catch(() => {}); // A pause or the next click interrupts this promise.
}

if (draft) {
  sound?.addEventListener("seeking", () => stopAt && Math.abs(sound.currentTime - stopAt.start) > 0.25 && (stopAt = null));
  sound?.addEventListener("timeupdate", () => {
    if (!stopAt || sound.currentTime < stopAt.end) return;
    stopAt = null;
    sound.pause();
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && sound?.pause());
  // A link waits for the last words to be saved.
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[href]");
    if (!link || savedEdits === edits) return;
    event.preventDefault();
    await flush();
    location.assign(link.href);
  });
  busy.push(() => savedEdits < edits);
  follow();
}
