// The buttons that train, apply and put back models. While a job runs, its sections follow it.

import { ask, byId, patch, piece, say } from "./ask.js";

const parts = [...document.querySelectorAll("[data-from]")];
let updating = Promise.resolve();
let asked = 0;

/** In order, so that an old answer never covers a newer one. */
function update() {
  asked++;
  updating = updating.then(async () => {
    for (const part of parts) await piece(part.dataset.from).then((fresh) => patch(part, fresh), () => {});
    asked--;
  });
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-post]");
  if (!button) return;
  const { post, id } = button.dataset;
  const unsaved = button.id === "train" && document.querySelector("[data-waiting]");
  button.disabled = true;
  say(byId("refused"), "");
  try {
    if (unsaved) await new Promise((resume) => document.addEventListener("labelled", resume, { once: true }));
    await ask(post, { id });
  } catch (error) {
    say(byId("refused"), `That could not be done: ${error.message}.`);
  }
  button.disabled = false;
  update();
});

document.addEventListener("labelled", update);
setInterval(() => !asked && !document.hidden && document.querySelector("[aria-busy]") && update(), 1000);
