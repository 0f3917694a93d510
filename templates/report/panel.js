// What the panel beside the diagram shows of a variable or an arc.

const model = JSON.parse(document.getElementById("model").textContent);
const details = document.getElementById("details");
const FEW_RECORDS = 5;

const nameOf = (number) => model.variables[number].name;
const endsOf = (key) => key.split("-").map(Number);
/** An earlier copy is drawn as its variable. */
const drawnKey = (number) => `v${model.variables[number].drawnAs}`;
/** `v3` for the variable numbered 3, `a3-5` for an arc and `s1` for a subnet. */
const keyOf = (element) => [...element.classList].find((name) => /^[vas]\d/.test(name));
const link = (kind, key, text) => make("a", { href: "#network", [`data-${kind}`]: key }, text);
const variableLink = (number) => link("variable", number, nameOf(number));
const list = (items) => make("ul", {}, items.map((item) => make("li", {}, item)));
const note = (text) => make("p", { class: "note" }, text);

/** Shows `content` in the panel, and dims all in the diagram but these classes of element. */
function present(content, chosen = [], near = []) {
  const close = make("button", { id: "close", "aria-label": "Close" }, "×");
  details.replaceChildren(...(content.length ? make("div", {}, close, content).childNodes : []));
  details.scrollTop = 0;
  fitTables(details);
  board.classList.toggle("narrowed", chosen.length > 0);
  const wanted = { chosen: new Set(chosen), near: new Set(near) };
  for (const element of all(".variable, .arc")) {
    for (const mark in wanted) element.classList.toggle(mark, wanted[mark].has(keyOf(element)));
  }
}

function probabilityTable({ states, parents, table, support }) {
  const numeric = (tag) => (text) => make(tag, { class: "number" }, text);
  const head = [
    ...parents.map((parent) => make("th", {}, nameOf(parent))),
    ...[...states, ...(support.length ? ["Records"] : [])].map(numeric("th")),
  ];
  const rows = table.map((probabilities, row) => {
    let rest = row;
    const given = [...parents].reverse().map((parent) => {
      const choices = model.variables[parent].states;
      const state = choices[rest % choices.length];
      rest = Math.floor(rest / choices.length);
      return make("td", {}, state);
    });
    const numbers = probabilities.map((chance) => percent(chance, support.length ? 3 : 6));
    if (support.length) numbers.push(String(Math.round(support[row])));
    const style = support[row] < FEW_RECORDS ? { class: "thin" } : {};
    return make("tr", style, given.reverse(), numbers.map(numeric("td")));
  });
  const body = make("table", {}, make("thead", {}, make("tr", {}, head)), make("tbody", {}, rows));
  return [make("h4", {}, parents.length ? "Its chances, given its causes" : "Its chances"), make("div", { class: "wide" }, body)];
}

function showVariable(number) {
  const variable = model.variables[number];
  const isOwn = (other) => other === number || model.variables[other].drawnAs === number;
  const causes = variable.parents.map((parent) => [parent, `${parent}-${number}`]);
  const effects = model.variables.flatMap(({ parents, drawnAs }, child) =>
    drawnAs === child ? parents.filter(isOwn).map((parent) => [child, `${parent}-${child}`, parent]) : [],
  );
  const item = ([other, key, from = number]) => [
    variableLink(other),
    from !== number && ` (from ${nameOf(from)})`,
    key in model.arcs && [" · ", link("arc", key, "evidence")],
  ];
  const section = (title, items) => items.length && [make("h4", {}, title), list(items.map(item))];
  const content = [
    make("h3", {}, variableLink(number)),
    variable.description && make("p", {}, variable.description),
    variable.subnets.length && note(`In ${variable.subnets.join(", ")}.`),
    model.plan && make("div", { id: "marks", "data-of": number }, markButtons(number)),
    variable.notes.map(note),
    variable.table.length ? probabilityTable(variable) : note(`States: ${variable.states.join(", ")}.`),
    variable.support.some((count) => count < FEW_RECORDS) &&
      note(`Rows in italics rest on fewer than ${FEW_RECORDS} records.`),
    section("Causes", causes),
    section("Effects", effects),
  ];
  const near = [...causes, ...effects].flatMap(([other, key]) => [drawnKey(other), `a${key}`]);
  present(content, [drawnKey(number)], near);
}

function showArc(key) {
  const [parent, child] = endsOf(key);
  const facts = model.arcs[key].map(([label, text]) => [make("dt", {}, label), make("dd", {}, text)]);
  const title = make("h3", {}, variableLink(parent), " → ", variableLink(child));
  present([title, make("dl", {}, facts)], [`a${key}`], [parent, child].map(drawnKey));
}

