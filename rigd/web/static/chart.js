// Reads a chart's steps out, by pointer or arrow keys. Dragging chooses a stretch of time.

const PX_A_MINUTE = 8;
const DAY_MS = 86_400_000;

let chosen = null; // { plot, from, to } in steps
let isDragging = false;

const readingsOf = (plot) => JSON.parse(plot.closest(".chart").dataset.readings);
const timeOf = ({ sinceMs, stepMs }, step) => new Date(sinceMs + step * stepMs).toISOString().slice(0, 16);

function stepAt(plot, event) {
  const { left, width } = plot.getBoundingClientRect();
  return Math.floor(((event.clientX - left) / width) * readingsOf(plot).amounts.length);
}

function words(readings, step) {
  const { amounts, particles, classes, unit, stepMs } = readings;
  const time = timeOf(readings, step).replace("T", " ").slice(0, stepMs < DAY_MS ? 16 : 10);
  if (amounts[step] < 0) return `${time}: not observed`;
  const counts = particles[step].flatMap((count, kind) => (count ? `${count.toLocaleString("en")} ${classes[kind]}` : []));
  return `${time}: ${counts.length ? [`${amounts[step].toFixed(2)} ${unit}`, ...counts].join(" · ") : "nothing fell"}`;
}

function choose(plot, from, to = from) {
  const readings = readingsOf(plot);
  const steps = readings.amounts.length;
  [from, to] = [from, to].map((step) => Math.max(0, Math.min(step, steps - 1)));
  chosen = { plot, from, to };
  const cursor = plot.querySelector(".cursor");
  cursor.hidden = false;
  cursor.style.left = `${(100 * Math.min(from, to)) / steps}%`;
  cursor.style.width = `${(100 * (Math.abs(to - from) + 1)) / steps}%`;
  plot.closest(".chart").querySelector(".reading").textContent = words(readings, to);
  return cursor;
}

document.addEventListener("pointerdown", (event) => {
  const plot = event.target.closest(".plot");
  if (!plot || event.button) return;
  choose(plot, stepAt(plot, event));
  isDragging = event.pointerType === "mouse"; // a finger slides to read
});

document.addEventListener("pointermove", (event) => {
  const plot = isDragging ? chosen.plot : event.target.closest?.(".plot");
  if (plot) choose(plot, isDragging ? chosen.from : stepAt(plot, event), stepAt(plot, event));
});

document.addEventListener("pointerup", () => {
  if (isDragging && chosen.from !== chosen.to) {
    const { plot, from, to } = chosen;
    const [since, until] = [Math.min(from, to), Math.max(from, to) + 1].map((step) => timeOf(readingsOf(plot), step));
    document.dispatchEvent(new CustomEvent("stretch", { detail: { since, until } }));
  }
  isDragging = false;
});

document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || !event.target.matches(".plot")) return;
  choose(event.target, chosen ? chosen.to + by : 0).scrollIntoView({ block: "nearest", inline: "nearest" });
  event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches(".stretch")) return;
  const plot = target.closest(".chart").querySelector(".plot");
  plot.style.minWidth = target.checked ? `${PX_A_MINUTE * readingsOf(plot).amounts.length}px` : "";
  plot.querySelector(".cursor").scrollIntoView({ block: "nearest", inline: "center" });
});
