// The working paper: one preparer's figures for one document, beside that document.

const [AGREED, UNSOURCED, EXCEPTION, UNREPORTED, BLANK] = [0, 1, 2, 3, 4];
const FIGURES_AT_FIRST = 25;

const having = ({ figures }, outcome) => figures.filter((figure) => figure[2] === outcome).length;
const failedChecks = ({ checks }) => checks.filter(({ holds }) => holds === false);
const PAPER_FILTERS = {
  "All documents": () => true,
  "With a failed check": (answer) => failedChecks(answer).length,
  "With an exception": (answer) => having(answer, EXCEPTION),
  "With a figure not usable": (answer) => [UNSOURCED, EXCEPTION, UNREPORTED].some((one) => having(answer, one)),
};

/** What the list of documents says beside one, so that nobody has to open each. */
function faultsOf(answer) {
  const [exceptions, unsourced, unreported] = [EXCEPTION, UNSOURCED, UNREPORTED].map((one) => having(answer, one));
  return [
    ...new Set(failedChecks(answer).map(({ words }) => words.toLowerCase())),
    exceptions && plural(exceptions, "exception"),
    unsourced && `${count(unsourced)} without a source`,
    unreported && `${count(unreported)} not reported`,
  ].filter(Boolean).join(", ");
}

/** An amount whose closing bracket hangs in the margin, so that digits line up. */
const amount = (text) => el("span", { class: text.endsWith(")") ? "amount bracketed" : "amount" }, text);

function totalItem({ rule, holds, words, missing, rows }) {
  const [tick, kind] = holds ? ["✓", AGREED] : holds === false ? ["✗", EXCEPTION] : ["–", UNREPORTED];
  const why = holds === null && (missing.length ? `Needs: ${missing.join(", ")}.` : "It divides by zero.");
  const lines = rows?.map(([name, figure]) =>
    el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, amount(figure))));
  return el("li", {},
    el("span", { class: `tick outcome-${kind}`, "aria-hidden": true }, tick),
    el("div", {},
      el("b", {}, words), " ", el("span", { class: "rule" }, rule.replaceAll("_", " ")),
      why && note(why),
      lines && el("table", { class: "addition", "aria-label": rule }, el("tbody", {}, lines))));
}

function workingPaper(root) {
  const { preparers, outcomes, sheets, start } = readData("paper-data");
  const viewer = documentViewer();
  const schedule = walkWithArrows(el("div", { class: "rows schedule", role: "group", "aria-label": "Figures" }));
  const summary = el("p", { class: "usable", role: "status" });
  const [totals, more] = [el("div", { class: "totals" }), el("div", {})];
  const preparer = menu(preparers, () => list(shown()));
  const filter = menu([], () => list(shown()));
  const source = menu([], draw);
  const shown = () => [filter.value, documents()[sheets[source.value].document].id];

  /** Lists the documents that pass the filter, and stays on the open one if it is among them. */
  function list([chosen, open]) {
    const answers = sheets.map((sheet) => sheet.answers[preparer.value]);
    const filters = Object.entries(PAPER_FILTERS).map(([name, test]) => [name, answers.filter(test).length]);
    fill(filter, filters.map(([name, total]) =>
      el("option", { value: name, disabled: !total }, `${name} (${count(total)})`)));
    filter.value = answers.some(PAPER_FILTERS[chosen]) ? chosen : "All documents";
    fill(source, answers.map((answer, at) => {
      const name = [documents()[sheets[at].document].id, faultsOf(answer)].filter(Boolean).join(": ");
      return Boolean(PAPER_FILTERS[filter.value](answer)) && el("option", { value: at, selected: open === documents()[sheets[at].document].id }, name);
    }));
    draw();
  }

  function figureRow(sheet, [name, value, outcome, remark, line, page, from, to]) {
    const [tick, words] = outcomes[outcome];
    const reference = line ? `${page > 1 ? `p. ${page}, ` : ""}line ${line}` : "no line";
    const row = button([
      el("span", { class: `tick outcome-${outcome}`, "aria-hidden": true }, tick),
      el("span", { class: "name" }, name),
      amount(value || "–"),
      el("span", { class: "reference" }, reference),
      el("span", { class: "remark" }, el("span", { class: `outcome-${outcome}` }, words), remark && `. ${remark}`),
    ], () => {
      makeCurrent(schedule.children, row);
      viewer.show(sheet.document, line ? [{ start: from, end: to, kind: "cited" }] : [], line);
    });
    return row;
  }

  function draw() {
    const sheet = sheets[source.value];
    const answer = sheet.answers[preparer.value];
    const { figures, checks, problem } = answer;
    const counted = plural(figures.length - having(answer, BLANK), "figure");
    fill(summary, el("b", {}, `${having(answer, AGREED)} of ${counted} usable`), " in this document",
      problem && el("small", {}, ` (no answer: ${problem})`));
    // In a long list, the few figures that need a look would be lost among the rest.
    const long = figures.length > FIGURES_AT_FIRST;
    const doubtful = figures.filter(([, , outcome]) => outcome !== AGREED && outcome !== BLANK);
    const first = !long ? figures : doubtful.length ? doubtful : figures.slice(0, FIGURES_AT_FIRST);
    const showRows = (rows) => {
      fill(schedule, rows.map((figure) => figureRow(sheet, figure))).firstChild?.click();
      fill(more, rows.length < figures.length
        && button(`Show ${count(figures.length - rows.length)} more, with no fault`, () => showRows(figures), { class: "link" }));
    };
    showRows(first);
    fill(totals, checks.length > 0 && [el("h4", {}, "Checks"), el("ul", {}, checks.map(totalItem))]);
    if (!figures.length) viewer.show(sheet.document);
    memory.keep(shown());
  }

  fill(root,
    el("div", { class: "controls" }, labelled("Preparer", preparer), labelled("Show", filter), labelled("Document", source)),
    el("div", { class: "tracing" }, el("div", { class: "figures" }, summary, schedule, more), viewer.element, totals));
  preparer.value = start;
  const memory = remembered(root, [preparer]);
  list(memory.open ?? ["All documents"]);
}

/** Shows the one sign-off, of those in the page, that the two menus name. */
function signOffs(root) {
  const { preparers, start } = readData("sign-off-data");
  const sheets = [...root.querySelectorAll(".sign-off")];
  const absent = note();
  const [before, after] = [menu(preparers, draw), menu(preparers, draw)];

  function draw() {
    for (const sheet of sheets) sheet.hidden = sheet.dataset.pair !== `${before.value} ${after.value}`;
    absent.hidden = sheets.some((sheet) => !sheet.hidden);
    fill(absent, before.value === after.value ? "Choose two different preparers."
      : "This pair is not worked out in the page. The compare command gives its sign-off.");
    memory.keep(null);
  }

  root.prepend(el("div", { class: "controls" }, labelled("In use", before), labelled("Proposed", after)), absent);
  [before.value, after.value] = start;
  const memory = remembered(root, [before, after]);
  draw();
}
