// Choosing what to look at: by a click, by search, or by the browser's Back.

const search = document.getElementById("search");
const MOST_MATCHES = 50;
const READABLE = 0.55;
const SMALLEST_OVERVIEW = 0.4;

/** Brings the first of these classes that is drawn into view, at a size that can be read. */
function reveal(...keys) {
  const drawn = keys.flatMap((key) => [...all(`.${key}:not(.copy)`), ...all(`.${key}`)])[0];
  if (!drawn) return;
  frame(drawn.closest("figure"));
  if (view.scale < READABLE) frame(drawn, READABLE, 0.9);
}

/** Shows `v3` or `a3-5`, or nothing. */
function show(key, moves = true) {
  if (!key) return present([]);
  if (key[0] === "v") showVariable(Number(key.slice(1)));
  else showArc(key.slice(1));
  if (moves) reveal(key, drawnKey(endsOf(key.slice(1)).pop()));
}

/** The same, as a step that Back undoes. */
function visit(key, moves = true) {
  if (key !== history.state) history.pushState(key, "");
  show(key, moves);
}

/** On a phone the panel covers the lower part of the screen, so the diagram goes to the top. */
function scrollToDiagram() {
  const { top, bottom } = viewport.getBoundingClientRect();
  const isSheet = getComputedStyle(details).position === "fixed";
  if (isSheet || top < 0 || bottom > innerHeight) viewport.scrollIntoView({ block: isSheet ? "start" : "end" });
}

function clear() {
  search.value = "";
  visit(null);
}

/** The very name first, then names spelt alike, and last those with all the words in any order. */
function matches() {
  const plain = (text) => text.toLowerCase().replace(/[\s_-]/g, "");
  const typed = search.value.trim();
  const words = typed.split(/[\s_-]+/).map(plain);
  const closeness = ({ name, description }) =>
    [
      name === typed,
      name.toLowerCase() === typed.toLowerCase(),
      plain(name) === plain(typed),
      plain(name).startsWith(plain(typed)),
      words.every((word) => plain(name).includes(word)),
      words.every((word) => `${plain(name)} ${plain(description)}`.includes(word)),
    ].indexOf(true);
  const found = model.variables.map((variable, number) => [closeness(variable), number]);
  return found.filter(([rank]) => typed && rank >= 0).sort((a, b) => a[0] - b[0]).map(([, number]) => number);
}

search.addEventListener("input", () => {
  if (!search.value) return present([]);
  const found = matches();
  const content = [
    make("h3", {}, `${found.length} ${found.length === 1 ? "match" : "matches"}`),
    found.length > MOST_MATCHES && note(`The first ${MOST_MATCHES} are listed. Type more to narrow them down.`),
    list(found.slice(0, MOST_MATCHES).map(variableLink)),
  ];
  present(content, found.map(drawnKey));
  if (found.length) reveal(drawnKey(found[0]));
});
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && matches().length) visit(`v${matches()[0]}`);
});
addEventListener("keydown", (event) => event.key === "Escape" && clear());
addEventListener("popstate", (event) => show(event.state));
document.getElementById("zoom-all").addEventListener("click", () => {
  clear();
  arrange();
});

viewport.addEventListener("click", (event) => {
  if (dragged > 5) return;
  const key = keyOf(event.target.closest(".variable, .arc, .subnet") ?? board);
  const card = event.target.closest("figure");
  if (!key) return card && view.scale < READABLE ? frame(card) : clear();
  if (key[0] === "s") return frame(board.querySelector(`[data-subnet="${key.slice(1)}"]`));
  const isSheet = getComputedStyle(details).position === "fixed";
  visit(key, isSheet);
  if (isSheet) return scrollToDiagram();
  // The panel may have opened over what was clicked.
  const covered = event.clientX + 100 - viewport.getBoundingClientRect().right;
  if (covered > 0) move(view.x - covered, view.y);
});

addEventListener("click", (event) => {
  if (event.target.id === "close") return clear();
  const source = event.target.closest("[data-variable], [data-arc], [data-card]");
  if (!source) return;
  event.preventDefault();
  const { variable, arc, card } = source.dataset;
  if (card) return frame(board.children[card]);
  visit(variable ? `v${variable}` : `a${arc}`);
  scrollToDiagram();
});

// A thin line is hard to hit, so each arc gets a wide, unseen one.
for (const line of all(".arc path")) {
  const reach = document.createElementNS(line.namespaceURI, "path");
  reach.setAttribute("d", line.getAttribute("d"));
  reach.setAttribute("class", "reach");
  line.before(reach);
}
document.body.classList.add("live");
arrange();
// A small network needs no tall frame.
viewport.parentElement.style.setProperty("--most", `${Math.min(Math.max(board.offsetHeight * 1.25, 480), 800)}px`);
arrange();
if (view.scale < SMALLEST_OVERVIEW) {
  // Too much to read at once, so it opens at its top instead.
  board.style.width = `${viewport.clientWidth / 0.7}px`;
  move(0, 0, 0.7);
}
