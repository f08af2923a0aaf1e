// Keeps each part of Now up to date, and greys out any that is not. A hidden tab asks for nothing.

import { byId, patch, piece } from "./ask.js";

const LATE_S = 4; // beyond a part's own pace
const PATIENCE_S = 1; // for the first answer after the tab comes back

const [hold, zoom, lost] = ["hold", "zoom", "lost"].map(byId);
const parts = [...document.querySelectorAll("[data-every-s]")].map((element) => ({
  element,
  everyMs: 1000 * element.dataset.everyS,
  askedAt: Date.now(),
  freshAt: Date.now(), // when the request was made that gave what is shown
  isAsking: false,
  hasFailed: false,
}));
const [verdict] = parts;
let shownAt = 0;

const isHeld = (part) => hold.checked && "holds" in part.element.dataset;
const isStale = (part) => part.hasFailed || Date.now() - part.freshAt > part.everyMs + 1000 * LATE_S;

async function update(part) {
  const askedAt = (part.askedAt = Date.now());
  part.isAsking = true;
  try {
    const fresh = await piece(`/now/${part.element.id}`);
    await fresh.querySelector("img")?.decode(); // or the frame would blink
    if (!isHeld(part)) patch(part.element, fresh);
    Object.assign(part, { freshAt: askedAt, hasFailed: false });
  } catch {
    part.hasFailed = true;
  }
  part.isAsking = false;
  markStale();
}

/** By the age of what is shown, so it is true at once when a tab returns or a laptop wakes. */
function markStale() {
  for (const part of parts) part.element.toggleAttribute("data-stale", isStale(part) && !isHeld(part));
  lost.hidden = !isStale(verdict) || (!verdict.hasFailed && Date.now() - shownAt < 1000 * PATIENCE_S);
}

function tick() {
  if (document.hidden) return;
  markStale();
  for (const part of parts) {
    if (!part.isAsking && !isHeld(part) && Math.abs(Date.now() - part.askedAt) >= part.everyMs) update(part);
  }
}

/** Bring a point of the frame, given in shares of its sides, to the middle. */
function centre(x, y) {
  const view = document.querySelector(".viewport");
  view?.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
}

zoom.addEventListener("change", () => centre(0.5, 0.5));
byId("picture").addEventListener("click", (event) => {
  const box = event.target.closest(".frame")?.getBoundingClientRect();
  if (!box) return;
  zoom.checked = !zoom.checked;
  centre((event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
});
document.addEventListener("visibilitychange", () => {
  shownAt = Date.now();
  tick();
});
setInterval(tick, 100);
