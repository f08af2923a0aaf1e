// Keeps each part of Now up to date. A hidden tab asks for nothing.

import { pause, piece } from "./ask.js";

const [hold, zoom, lost] = ["hold", "zoom", "lost"].map((id) => document.getElementById(id));
const failing = new Set();

async function update(part) {
  const fresh = await piece(`/now/${part.id}`);
  await fresh.querySelector("img")?.decode(); // or the frame would blink
  if (isHeld(part)) return;
  if (![part, fresh].every((holder) => holder.querySelector(".viewport"))) {
    return part.replaceChildren(...fresh.childNodes);
  }
  // The viewport stays, and with it the place that has been scrolled to.
  [...part.children].forEach((child, index) => child.replaceChildren(...fresh.children[index].childNodes));
}

const isHeld = (part) => hold.checked && ["picture", "crops"].includes(part.id);

async function follow(part) {
  for (;;) {
    await pause(part.dataset.everyS);
    if (document.hidden || isHeld(part)) continue;
    await update(part).then(() => failing.delete(part), () => failing.add(part));
    lost.hidden = failing.size === 0;
  }
}

/** Bring a point of the frame, given in shares of its sides, to the middle. */
function centre(x, y) {
  const view = document.querySelector(".viewport");
  view?.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
}

zoom.addEventListener("change", () => centre(0.5, 0.5));
document.getElementById("picture").addEventListener("click", (event) => {
  const box = event.target.closest(".frame")?.getBoundingClientRect();
  if (!box) return;
  zoom.checked = !zoom.checked;
  centre((event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
});
document.querySelectorAll("[data-every-s]").forEach(follow);
