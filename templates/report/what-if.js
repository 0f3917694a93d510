// The reader's marks, each a state that was seen or is imposed, and the figures that follow them.

const marks = new Map();
const current = { marginals: undefined, answers: [] };
const SEEN_OR_IMPOSED =
  "Seeing a state also says something about its causes. Imposing it changes only its effects.";

const marksOf = (states) => Object.entries(states).map(([variable, state]) => ({ variable: +variable, state }));
const stateOf = ({ variable, state }) => model.variables[variable].states[state];
const inWords = (mark) => `${nameOf(mark.variable)} = ${stateOf(mark)}`;
const howOf = (mark) => (mark.imposed ? "imposed" : "seen");
/** What the assessment was given still holds, unless the reader has marked that variable. */
const withGiven = (question, own) => [...marksOf(question?.given ?? {}).filter((mark) => !own.some((m) => m.variable === mark.variable)), ...own];

/** The failure's chance in words. The marks may contradict each other. */
function failureUnder(question, own) {
  const known = withGiven(question, own);
  const log = (more) => solve(model.plan, [...known, ...more]).logEvidence;
  const [failure, alone] = [marksOf(question.failure), log([])];
  const firstOf = (mark, at) => [mark, ...failure.slice(0, at).map((other) => ({ ...other, excluded: true }))];
  const ways = question.anyOf ? failure.map(firstOf) : [failure];
  const chance = ways.reduce((sum, way) => sum + Math.exp(log(way) - alone), 0);
  return alone === -Infinity ? "impossible" : percent(chance, question.digits);
}

function follow() {
  const own = [...marks.values()];
  const { questions } = model.plan;
  const otherWay = own.map((mark) => ({ ...mark, imposed: !mark.imposed }));
  current.marginals = solve(model.plan, withGiven(questions[0], own), true).marginals;
  current.answers = questions.map((question) => {
    question.usual ??= failureUnder(question, []);
    const [now, otherwise] = [own, otherWay].map((each) => (own.length ? failureUnder(question, each) : question.usual));
    return { question, now, otherwise };
  });
  writeDiagram();
  writeSummary(own);
  for (const answer of current.answers) writeHeadline(answer, own);
  const buttons = document.getElementById("marks");
  buttons?.replaceChildren(...markButtons(Number(buttons.dataset.of)));
}

function writeDiagram() {
  for (const element of all(".variable:not(.guest)")) {
    const variable = Number(keyOf(element).slice(1));
    const [mark, marginal] = [marks.get(variable), current.marginals?.[variable]];
    const state = mark?.state ?? model.plan.shown[variable] ?? marginal?.indexOf(Math.max(...marginal)) ?? 0;
    const name = stateOf({ variable, state });
    const short = name.length > model.plan.longestState ? `${name.slice(0, model.plan.longestState - 1)}…` : name;
    const caption = [...element.querySelectorAll("text")].pop();
    caption.classList.add("chance");
    caption.textContent = mark ? `${short}, ${howOf(mark)}` : marginal ? `${short}: ${percent(marginal[state])}` : "–";
    for (const how of ["seen", "imposed"]) element.classList.toggle(how, Boolean(mark) && howOf(mark) === how);
  }
}

function answerLine({ question, now }) {
  const failure = marksOf(question.failure).map(inWords).join(question.anyOf ? " or " : ", ");
  return make("p", { class: "result" }, `${failure}: `, marks.size && `${question.usual} → `, make("b", {}, now));
}

function writeSummary(own) {
  const summary = document.getElementById("what-if");
  summary.classList.toggle("marked", own.length > 0);
  document.getElementById("one-step")?.toggleAttribute("hidden", !own.length);
  if (!own.length) {
    const how = " Choose a variable, and mark one of its states as seen or as imposed.";
    return summary.replaceChildren(make("p", {}, make("b", {}, "What if?"), how), ...current.answers.map(answerLine), note(SEEN_OR_IMPOSED));
  }
  const chip = (mark) =>
    make("button", { class: howOf(mark), "data-mark": JSON.stringify(mark), title: "Remove" }, `${inWords(mark)}, ${howOf(mark)} ×`);
  const [first] = current.answers;
  const isUniform = new Set(own.map(howOf)).size === 1;
  const contrast = first && isUniform && first.otherwise !== first.now;
  const content = [
    make("p", {}, make("b", {}, "What if "), own.map(chip), make("button", { "data-unmark": "" }, "Clear")),
    current.marginals ? current.answers.map(answerLine) : make("p", { class: "result" }, "The model says that these cannot all happen."),
    note([contrast && `If ${own[0].imposed ? "only seen" : "imposed instead"}: ${first.otherwise}. `, SEEN_OR_IMPOSED]),
  ];
  summary.replaceChildren(...content.flat());
}

function writeHeadline({ question, now }, own) {
  const figure = [...document.querySelectorAll(".figure")].find((each) => each.dataset.step === question.step);
  const [number, remark] = ["output", ".supposed"].map((selector) => figure.querySelector(selector));
  number.dataset.usual ??= number.textContent;
  number.textContent = own.length ? now : number.dataset.usual;
  figure.classList.toggle("marked", own.length > 0);
  remark.hidden = !own.length;
  remark.replaceChildren(
    `What if ${own.map((mark) => `${inWords(mark)} is ${howOf(mark)}`).join(", and ")}. `,
    `As things are, it is ${number.dataset.usual}, and the words and tables here speak of that. `,
    make("button", { "data-unmark": "" }, "Clear"),
  );
}

function markButtons(variable) {
  const button = (state, imposed, text) => {
    const mark = { variable, state, imposed };
    const isOn = JSON.stringify(marks.get(variable)) === JSON.stringify(mark);
    const label = `${text}: ${stateOf(mark)}`;
    return make("button", { class: howOf(mark), "data-mark": JSON.stringify(mark), "aria-pressed": isOn, "aria-label": label }, text);
  };
  const rows = model.variables[variable].states.map((name, state) => {
    const chance = current.marginals ? percent(current.marginals[variable][state], 3) : "–";
    return make("li", {}, make("span", {}, name), make("b", {}, chance), button(state, false, "Seen"), button(state, true, "Impose"));
  });
  return [make("h4", {}, "What if"), make("ul", {}, rows), ...current.answers.slice(0, 1).map(answerLine)];
}

addEventListener("click", (event) => {
  const source = event.target.closest("[data-mark], [data-unmark]");
  if (!source) return;
  const { mark: text } = source.dataset;
  const mark = text && JSON.parse(text);
  if (!mark) marks.clear();
  else if (JSON.stringify(marks.get(mark.variable)) === text) marks.delete(mark.variable);
  else marks.set(mark.variable, mark);
  const wasInPanel = details.contains(source);
  follow();
  if (wasInPanel) [...details.querySelectorAll("[data-mark]")].find((each) => each.dataset.mark === text).focus();
});

if (model.plan) {
  model.plan.tables = model.plan.tables.map((table) => Float64Array.from(table));
  follow();
}

