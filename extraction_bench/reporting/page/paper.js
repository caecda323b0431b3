// The working paper: one preparer's figures for one document, beside that document.

/** An amount whose closing bracket hangs in the margin, so that digits line up. */
const amount = (text) => el("span", { class: text.endsWith(")") ? "amount bracketed" : "amount" }, text);

function totalItem({ rule, holds, missing, rows }) {
  const [tick, kind, words] = holds ? ["✓", 0, "Adds up"]
    : holds === false ? ["✗", 2, "Does not add up"] : ["–", 3, "Not checked"];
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
  const totals = el("div", { class: "totals" });
  const preparer = menu(preparers, draw);
  const source = menu(sheets.map((sheet) => documents()[sheet.document].id), draw);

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
    const { figures, checks, problem } = sheet.answers[preparer.value];
    const agreed = figures.filter(([, , outcome]) => outcome === 0).length;
    fill(summary, el("b", {}, `${agreed} of ${plural(figures.length, "figure")} usable`), " in this document",
      problem && el("small", {}, ` (no answer: ${problem})`));
    fill(schedule, figures.map((figure) => figureRow(sheet, figure)));
    fill(totals, checks.length > 0 && [el("h4", {}, "Totals"), el("ul", {}, checks.map(totalItem))]);
    if (figures.length) schedule.firstChild.click();
    else viewer.show(sheet.document);
  }

  fill(root,
    el("div", { class: "controls" }, labelled("Preparer", preparer), labelled("Document", source)),
    el("div", { class: "tracing" }, el("div", { class: "figures" }, summary, schedule), viewer.element, totals));
  preparer.value = start;
  draw();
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
  }

  root.prepend(el("div", { class: "controls" }, labelled("In use", before), labelled("Proposed", after)), absent);
  [before.value, after.value] = start;
  draw();
}
