// Moving and zooming the diagram.

const [viewport, board] = ["viewport", "board"].map((id) => document.getElementById(id));
const all = (selector) => [...board.querySelectorAll(selector)];
const view = { x: 0, y: 0, scale: 1 };

function move(x, y, scale = view.scale) {
  Object.assign(view, { x, y, scale });
  board.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

function zoom(factor, clientX, clientY) {
  const frame = viewport.getBoundingClientRect();
  const x = clientX === undefined ? frame.width / 2 : clientX - frame.left;
  const y = clientY === undefined ? frame.height / 2 : clientY - frame.top;
  const ratio = Math.min(Math.max(view.scale * factor, 0.01), 4) / view.scale;
  move(x - (x - view.x) * ratio, y - (y - view.y) * ratio, view.scale * ratio);
}

/** Centres an element, as large as fits within the given scales. */
function frame(element, least = 0, most = 1.2) {
  const box = element.getBoundingClientRect();
  const origin = board.getBoundingClientRect();
  const { clientWidth: width, clientHeight: height } = viewport;
  const fitting = 0.98 * view.scale * Math.min(width / box.width, height / box.height);
  const scale = Math.min(Math.max(fitting, least), most);
  const centre = (start, size) => ((start + size / 2) * scale) / view.scale;
  move(
    width / 2 - centre(box.left - origin.left, box.width),
    height / 2 - centre(box.top - origin.top, box.height),
    scale,
  );
}

/** Of a few widths for the board, takes the one at which all of it shows largest. */
function arrange() {
  const widest = Math.max(300, ...all("svg").map((svg) => svg.width.baseVal.value)) + 52;
  const fit = (width) => {
    board.style.width = `${width}px`;
    return Math.min(viewport.clientWidth / width, viewport.clientHeight / board.offsetHeight);
  };
  const trials = Array.from({ length: 16 }, (_, step) => widest * 1.15 ** step);
  const fits = trials.map(fit);
  fit(trials[fits.indexOf(Math.max(...fits))]);
  frame(board);
}

const pointers = new Map();
let dragged = 0;

viewport.addEventListener("pointerdown", (event) => {
  if (event.isPrimary) pointers.clear();
  pointers.set(event.pointerId, event);
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  dragged += apart(event, before);
  if (other) zoom(apart(event, other) / (apart(before, other) || 1), other.clientX, other.clientY);
  // One finger moving up or down scrolls the page instead.
  const isScroll = event.pointerType === "touch" && !other;
  const [across, down] = [event.clientX - before.clientX, isScroll ? 0 : event.clientY - before.clientY];
  move(view.x + across / pointers.size, view.y + down / pointers.size);
});
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => pointers.delete(event.pointerId));
}
viewport.addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-Math.max(-30, Math.min(event.deltaY, 30)) / 100), event.clientX, event.clientY);
  },
  { passive: false },
);
viewport.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault(), {
  passive: false,
});
viewport.addEventListener("dblclick", (event) => zoom(2, event.clientX, event.clientY));
viewport.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
  const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 };
  if (step[event.key]) move(view.x + step[event.key][0], view.y + step[event.key][1]);
  else if (factor[event.key]) zoom(factor[event.key]);
  else return;
  event.preventDefault();
});
document.getElementById("zoom-in").addEventListener("click", () => zoom(1.4));
document.getElementById("zoom-out").addEventListener("click", () => zoom(1 / 1.4));

