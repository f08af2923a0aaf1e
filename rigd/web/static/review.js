// Labelling. The page answers a key at once, and marks the crop as waiting until the rig has it.

import { ask, byId, patch, pause, piece, say } from "./ask.js";
import { Outbox } from "./outbox.js";

const FETCH_WHEN_LEFT = 8;
const RENEW_S = 5;
const LOOK_S = 0.5; // the buttons rest for so long after a press, which outlasts a double tap
const SLOW_S = 2;
const IDLE_S = 3;

const [grid, stage, details, undoButton] = ["grid", "stage", "details", "undo"].map(byId);
const { queue, batch, window: name } = grid.dataset;
const buttons = [...document.querySelectorAll("button[data-label]")];
const outbox = new Outbox(answered, showWaiting);
let steps = []; // that can be undone: { tile, was }
let current = null;
let changes = 0;
let isFetching = false;
let isResting = false;
let answeredAt = 0;

const tiles = () => [...grid.children];
const isOpen = (tile) => !tile.dataset.label;
const following = (tile) => tiles().slice(tiles().indexOf(tile) + 1);
const tileOf = (change) => grid.querySelector(`[data-id="${change.particle_id}"][data-seen="${change.seen_us}"]`);

function select(tile, scroll = true) {
  current?.removeAttribute("aria-current");
  current = tile ?? null;
  current?.setAttribute("aria-current", "true");
  if (scroll) current?.scrollIntoView({ block: "nearest" });
  details.replaceChildren();
  showStage();
  if (current) showDetails(current);
}

/** The crop that the buttons would label is always beside them. */
function showStage() {
  stage.replaceChildren(...(current ? current.cloneNode(true).children : []));
  stage.dataset.label = current?.dataset.label ?? "";
  for (const button of buttons) button.disabled = isResting || !current;
  undoButton.disabled = isResting || !steps.length;
}

async function showDetails(tile) {
  if (tile.dataset.queue === "random") return details.append(byId("blind").content.cloneNode(true));
  await pause(0.15); // or quick keys would queue up requests
  const fresh = tile === current && (await piece(`/review/particle/${tile.dataset.id}`).catch(() => null));
  if (fresh && tile === current) details.replaceChildren(...fresh.childNodes);
}

function show(tile, label) {
  tile.dataset.label = tile.querySelector("b").textContent = label ?? "";
}

function change(tile, label) {
  const { id, seen, label: was, queue } = tile.dataset;
  if (!outbox.waiting.length) answeredAt = Date.now();
  show(tile, label);
  outbox.add({ window: name, number: changes++, particle_id: +id, seen_us: +seen, was: was || null, label: label || null, queue });
}

function label(label) {
  if (!current) return;
  steps.push({ tile: current, was: current.dataset.label });
  change(current, label);
  select(following(current).find((tile) => queue === "labelled" || isOpen(tile)) ?? tiles().find(isOpen));
  fetchMore();
}

function undo() {
  const step = steps.pop();
  if (!step) return;
  change(step.tile, step.was);
  select(step.tile);
}

/** Where the rig holds another label than was sent, that stands, and this window's changes to the crop are void. */
function answered(change, { label, refusal }) {
  const tile = tileOf(change);
  answeredAt = Date.now();
  if (refusal || label !== change.label) {
    outbox.waiting.filter((other) => other.particle_id === change.particle_id).forEach((other) => outbox.remove(other));
    steps = steps.filter((step) => step.tile !== tile);
    if (tile) show(tile, refusal ? change.was : label);
    const what = change.label ? `Your label ${change.label}` : "Your undo";
    const why = refusal ?? (label ? `another window has labelled that crop ${label}` : "another window has taken that crop’s label back");
    tellOf(tile, `${what} was not saved: ${why}.`);
  } else if (tile && change.window !== name) show(tile, label);
  showStage();
  if (!outbox.waiting.length) showProgress();
}

/** A notice stays until it is dismissed. */
function tellOf(tile, message) {
  const notice = byId("notice").content.firstElementChild.cloneNode(true);
  const [goTo, dismiss] = notice.querySelectorAll("button");
  notice.firstElementChild.textContent = message;
  goTo.hidden = !tile;
  goTo.onclick = () => select(tile);
  dismiss.onclick = () => notice.remove();
  byId("notices").append(notice);
}

function showWaiting() {
  const { waiting, trouble } = outbox;
  const unconfirmed = new Set(waiting.map(tileOf));
  for (const tile of tiles()) tile.toggleAttribute("data-waiting", unconfirmed.has(tile));
  const why = trouble || (Date.now() - answeredAt > 1000 * SLOW_S && "the rig is slow to answer");
  const count = waiting.length === 1 ? "1 label is" : `${waiting.length} labels are`;
  say(byId("waiting"), waiting.length && why ? `${count} not confirmed yet: ${why}. This browser keeps sending until all are saved.` : "");
  byId("saved").textContent = waiting.length ? "Saving…" : changes && !byId("notices").children.length ? "All saved" : "";
}

/** Each request also tells the rig that this window still has its crops. */
async function fetchMore(isRenewal = false) {
  const left = current ? following(current).filter(isOpen).length : 0;
  const count = left > FETCH_WHEN_LEFT || document.hidden ? 0 : batch;
  if (queue === "labelled" || isFetching || !(count || isRenewal)) return;
  isFetching = true;
  try {
    const fresh = await piece(`/review/crops?queue=${queue}&count=${count}&window=${name}`);
    const shown = new Set(tiles().map((tile) => tile.dataset.track));
    const added = [...fresh.children].filter((tile) => !shown.has(tile.dataset.track));
    grid.append(...added);
    if (count) byId("end").hidden = added.length > 0;
    if (!current && added.length) select(added[0]);
    say(byId("no-more"), "");
  } catch (error) {
    if (count) say(byId("no-more"), `More crops will come when they can be fetched: ${error.message}.`);
  }
  isFetching = false;
}

async function showProgress() {
  const fresh = await piece("/review/progress").catch(() => null);
  if (fresh) patch(byId("progress"), fresh);
  document.dispatchEvent(new Event("labelled"));
  // A label bears on the whole season. In a pause the rig works it out, to have Events ready.
  const before = changes;
  await pause(IDLE_S);
  if (changes === before) ask("/events").catch(() => {});
}

function move(key) {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  select(current ? (tiles()[tiles().indexOf(current) + by] ?? current) : tiles().at(-1));
  fetchMore();
}

async function press(action) {
  isResting = true;
  action();
  await pause(LOOK_S);
  isResting = false;
  showStage();
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const button = buttons.find((one) => one.dataset.keys.split(" ").includes(key));
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  if (event.key.startsWith("Arrow")) move(event.key);
  else if (event.repeat) return; // a key that is held down would label crops unseen
  else if (key === "z" || key === "backspace") undo();
  else if (button) label(button.dataset.label);
  else return;
  event.preventDefault();
});

for (const button of buttons) button.onclick = () => press(() => label(button.dataset.label));
undoButton.onclick = () => press(undo);
grid.onclick = ({ target }) => target.closest("figure") && select(target.closest("figure"));

// Both, as phones skip the first, and the second comes after a reload has asked for its crops.
const leave = () => ask("/review/leave", { window: name }).catch(() => {});
window.addEventListener("beforeunload", (event) => (outbox.waiting.length ? event.preventDefault() : leave()));
window.addEventListener("pagehide", leave);

setInterval(() => fetchMore(true), 1000 * RENEW_S);
setInterval(() => outbox.waiting.length && showWaiting(), 1000);
for (const change of outbox.waiting) if (tileOf(change)) show(tileOf(change), change.label);
select(tiles().find((tile) => queue === "labelled" || isOpen(tile)), false);
outbox.send();
fetchMore();
