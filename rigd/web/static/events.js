// Excluding a stretch of time, and restoring it. One that is dragged on the chart is shown, or offered for that.

import { ask, byId, say } from "./ask.js";

const form = byId("exclude");

async function send(button, path, body) {
  button.disabled = true;
  try {
    await ask(path, body);
    location.reload();
  } catch (error) {
    say(byId("not-excluded"), error.status ? `${error.message}.` : "No answer from the rig: reload to see whether it was done.");
    button.disabled = false;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(form.querySelector("button"), "/events/exclude", Object.fromEntries(new FormData(form)));
});

for (const button of document.querySelectorAll("[data-restore]")) {
  button.onclick = () => send(button, "/events/restore", { id: Number(button.dataset.restore) });
}

document.addEventListener("stretch", ({ detail }) => {
  if (byId("filter")) return location.assign(`/events?${new URLSearchParams(detail)}`);
  form.closest("details").open = true;
  for (const [name, time] of Object.entries(detail)) form.elements[name].value = time;
  form.elements.reason.focus();
});
