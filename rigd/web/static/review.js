// Labelling. The grid answers a key at once; writes follow in order, and a failed one is shown.

import { ask, pause, piece } from "./ask.js";

const KEYS = { s: "snowflake", 1: "snowflake", g: "graupel", 2: "graupel", u: "unusable", 3: "unusable" };
const FETCH_WHEN_LEFT = 8;

const [grid, progress, problem, end, undoButton] = ["grid", "progress", "problem", "end", "undo"].map(
  (id) => document.getElementById(id),
);
const { queue, batch, most } = grid.dataset;
const steps = []; // that can be undone: { tile, before, change }
let current = null;
let waiting = 0;
let writes = Promise.resolve();
let isFetching = false;

const tiles = () => [...grid.children];
const unlabelled = () => tiles().filter((tile) => !tile.dataset.label);
const following = (tile) => tiles().slice(tiles().indexOf(tile) + 1);

function select(tile, scroll = true) {
  current?.removeAttribute("aria-current");
  current = tile ?? null;
  current?.setAttribute("aria-current", "true");
  if (scroll) current?.scrollIntoView({ block: "nearest" });
}

function show(tile, label) {
  tile.dataset.label = tile.querySelector("b").textContent = label;
  undoButton.disabled = steps.length === 0;
}

function complain(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

function inOrder(write) {
  waiting++;
  writes = writes.then(write).finally(() => --waiting || showProgress());
}

function label(verdict) {
  if (!current) return;
  const tile = current;
  const step = { tile, before: tile.dataset.label, change: null };
  steps.push(step);
  show(tile, verdict);
  complain("");
  const next = following(tile).find((other) => queue === "labelled" || !other.dataset.label);
  select(next ?? unlabelled()[0]);
  inOrder(async () => {
    const body = { particle_id: Number(tile.dataset.id), label: verdict, queue: tile.dataset.queue };
    try {
      step.change = await (await ask("/review/label", body)).json();
      tile.dataset.saved = verdict;
    } catch (error) {
      if (steps.includes(step)) steps.splice(steps.indexOf(step), 1);
      revert(tile, `The label was not saved: ${error.message}.`);
    }
  });
  fetchMore();
}

function undo() {
  const step = steps.pop();
  if (!step) return;
  show(step.tile, step.before);
  complain("");
  select(step.tile);
  inOrder(async () => {
    if (!step.change) return;
    try {
      await ask("/review/undo", step.change);
      step.tile.dataset.saved = step.change.before?.[0] ?? "";
    } catch (error) {
      steps.push(step);
      revert(step.tile, `The label was not undone: ${error.message}.`);
    }
  });
}

/** Show what the database holds. The selection stays, as the next key may be on its way. */
function revert(tile, message) {
  show(tile, tile.dataset.saved);
  complain(message);
  if (!current) select(tile);
}

async function fetchMore() {
  const left = current ? following(current).filter((tile) => !tile.dataset.label).length : 0;
  if (queue === "labelled" || isFetching || left > FETCH_WHEN_LEFT) return;
  isFetching = true;
  try {
    await writes;
    const count = Math.min(unlabelled().length + Number(batch), most);
    const fresh = await piece(`/review/crops?queue=${queue}&count=${count}`);
    const shown = new Set(tiles().map((tile) => tile.dataset.track));
    const added = [...fresh.children].filter((tile) => !shown.has(tile.dataset.track));
    grid.append(...added);
    end.hidden = added.length > 0;
    if (!current) select(added[0]);
  } catch (error) {
    complain(`No more crops could be fetched: ${error.message}.`);
  }
  isFetching = false;
}

async function showProgress() {
  const fresh = await piece("/review/progress").catch(() => null);
  if (fresh) progress.replaceChildren(...fresh.childNodes);
}

async function followTraining() {
  while (progress.querySelector("[aria-busy]")) {
    await pause(1);
    await showProgress();
  }
}

async function train(button) {
  button.disabled = true;
  await writes;
  await ask("/review/train", {}).catch((error) => complain(`Cannot train: ${error.message}.`));
  await showProgress();
  followTraining();
}

function move(key) {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  select(current ? (tiles()[tiles().indexOf(current) + by] ?? current) : tiles().at(-1));
  fetchMore();
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  if (event.key.startsWith("Arrow")) move(event.key);
  else if (event.repeat) return; // a key that is held down would label crops unseen
  else if (key === "z" || key === "backspace") undo();
  else if (key in KEYS) label(KEYS[key]);
  else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button === undoButton) undo();
  else if (button?.id === "train") train(button);
  else if (button) label(button.dataset.label);
  else if (target.closest("#grid figure")) select(target.closest("figure"));
});

window.addEventListener("beforeunload", (event) => waiting && event.preventDefault());
select(tiles()[0], false);
followTraining();
