// Correct words, speakers and roles, split lines, and leave them out.
import { changed, draft, play } from "./draft.js";
import { byId, make } from "./workbench.js";

const list = byId("lines");
const sound = byId("sound");
const names = [...new Set(draft?.lines.map((line) => line.speaker))];
const rowOf = (item) => [...list.children].indexOf(item);

function clock(seconds) {
  const stamp = new Date(seconds * 1000).toISOString();
  return stamp.slice(seconds >= 3600 ? 12 : seconds >= 600 ? 14 : 15, 19);
}

function showLine(item, row) {
  const line = draft.lines[row];
  const [button, select, text] = item.children;
  item.classList.toggle("participant", draft.participants.includes(line.speaker));
  item.classList.toggle("left-out", line.left_out);
  button.textContent = line.start === null ? "–" : `${sound ? "▸ " : ""}${clock(line.start)}`;
  button.disabled = line.start === null || !sound;
  button.ariaLabel = line.start === null ? "This line has no time" : `Play from ${clock(line.start)}`;
  if (select.length !== names.length) select.replaceChildren(...names.map((name) => new Option(name, name)));
  Object.assign(select, { value: line.speaker, ariaLabel: `Speaker of line ${row + 1}` });
  text.ariaLabel = `Words of line ${row + 1}`;
  if (text.textContent !== line.text) text.textContent = line.text;
  item.querySelector("[data-do=leave]").textContent = line.left_out ? "Put back" : "Leave out";
}

const newItem = () => byId("line").content.firstElementChild.cloneNode(true);
const showLines = () => [...list.children].forEach(showLine);

function showSpeakers() {
  const choices = names.map((name) => {
    const own = draft.lines.filter((line) => line.speaker === name);
    const first = (own.find((line) => line.text.length > 20) ?? own[0])?.text ?? "";
    const type = byId("several").checked ? "checkbox" : "radio";
    const [choice, about] = [make("label", { className: "choice" }), make("span")];
    const sample = first.length > 110 ? `${first.slice(0, 110)}…` : first;
    about.append(make("strong", { textContent: name }), make(sample ? "q" : "span", { className: "soft small", dir: "auto", textContent: sample || "No lines yet" }));
    choice.append(make("input", { type, name: "participant", value: name, checked: draft.participants.includes(name) }), about);
    return choice;
  });
  byId("speakers").replaceChildren(...choices);
  byId("one-voice").hidden = names.length > 1;
}

function readRoles() {
  draft.participants = [...byId("speakers").querySelectorAll(":checked")].map((box) => box.value);
  byId("confirm").hidden = true;
  showLines();
  changed();
}

function addSpeaker() {
  const name = prompt("The new speaker’s name", names.includes("Interviewer") ? "" : "Interviewer")?.trim().slice(0, 60);
  if (!name || names.some((other) => other.toLowerCase() === name.toLowerCase())) return;
  names.push(name);
  showSpeakers();
  showLines();
}

// The second part starts where the sound was stopped, if that is in this line, or else by its share of the letters.
function split(item) {
  const [row, text, selection] = [rowOf(item), item.querySelector(".text"), getSelection()];
  const line = draft.lines[row];
  const before = new Range();
  before.selectNodeContents(text);
  if (text.contains(selection.focusNode)) before.setEnd(selection.focusNode, selection.focusOffset);
  const at = before.toString().length;
  const [first, second] = [line.text.slice(0, at).trim(), line.text.slice(at).trim()];
  if (!first || !second) return alert("First click in the line where it is to be split.");
  const end = line.end ?? draft.lines[row + 1]?.start ?? null;
  const stopped = sound && line.start + 0.3 < sound.currentTime && sound.currentTime < end - 0.3;
  const guessed = line.start + ((end - line.start) * at) / line.text.length;
  const cut = line.start === null || end === null || end < line.start ? null : Number((stopped ? sound.currentTime : guessed).toFixed(2));
  const parts = [{ text: first, end: cut ?? line.end }, { text: second, start: cut, end: cut === null ? null : line.end }];
  draft.lines.splice(row, 1, ...parts.map((part) => withOwnMarks({ ...structuredClone(line), ...part })));
  item.after(newItem());
  showLines();
  item.nextElementSibling.querySelector("select").focus();
  changed();
}

function withOwnMarks(line) {
  const quoted = line.cells[draft.marksColumn]?.match(/“.*?”(?= “|$)/g);
  if (!quoted) return line;
  const own = quoted.filter((sentence) => line.text.includes(sentence.slice(1, -1)));
  return { ...line, relevant: own.length > 0, cells: { ...line.cells, [draft.marksColumn]: own.join(" ") } };
}

const actions = {
  split,
  play(item) {
    const [line, next] = draft.lines.slice(rowOf(item));
    if (line.start !== null) play(line.start, line.end ?? next?.start);
  },
  leave(item) {
    const row = rowOf(item);
    draft.lines[row].left_out = !draft.lines[row].left_out;
    showLine(item, row);
    changed();
  },
};

function start() {
  byId("several").checked = draft.participants.length > 1;
  list.append(...draft.lines.map(newItem));
  showSpeakers();
  showLines();
  byId("speakers").addEventListener("change", readRoles);
  byId("confirm").addEventListener("click", () => {
    readRoles();
    byId("add-speaker").focus();
  });
  byId("add-speaker").addEventListener("click", addSpeaker);
  byId("several").addEventListener("change", () => {
    showSpeakers();
    if (byId("speakers").querySelectorAll(":checked").length !== draft.participants.length) readRoles();
  });
  list.addEventListener("input", ({ target }) => {
    const item = target.closest("li");
    const row = rowOf(item);
    if (target.matches("select")) draft.lines[row].speaker = target.value;
    else draft.lines[row].text = target.textContent;
    showLine(item, row);
    changed(target.matches("select") ? 0 : 500);
  });
  // Split needs the cursor to stay in the words.
  list.addEventListener("mousedown", (event) => event.target.dataset.do === "split" && event.preventDefault());
  list.addEventListener("click", ({ target }) => actions[target.dataset.do]?.(target.closest("li")));
  list.addEventListener("keydown", (event) => {
    const item = event.target.closest("li");
    const neighbour = { ArrowDown: item.nextElementSibling, ArrowUp: item.previousElementSibling }[event.key];
    if (event.ctrlKey && event.code === "Space") sound?.paused ? actions.play(item) : sound?.pause();
    else if (!event.target.matches(".text") || event.isComposing) return;
    else if (event.key === "Enter") split(item);
    else if (event.altKey && neighbour) neighbour.querySelector(".text").focus();
    else return;
    event.preventDefault();
  });
  sound?.addEventListener("timeupdate", () => {
    const row = draft.lines.findLastIndex((line) => line.start !== null && line.start <= sound.currentTime + 0.05);
    list.querySelector(".sounding")?.classList.remove("sounding");
    list.children[row]?.classList.add("sounding");
  });
}

if (draft) start();
