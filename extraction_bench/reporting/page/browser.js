// The error browser: filters, a page of cases, and one case beside its document.

const CASES_PER_PAGE = 25;

const shownValue = (text) => (text ? el("bdi", {}, text) : el("i", {}, "empty"));
const marksOf = (answers) =>
  answers.flatMap((answer) => answer.passages).map(([kind, start, end]) => ({ kind, start, end }));

/** The label, then each wrong answer with the runs that gave it. */
function caseValues({ label }, answers, runs) {
  const entry = (kind, term, ...detail) =>
    el("div", {}, el("dt", {}, el("mark", { class: kind }, term)), el("dd", {}, detail));
  return el("dl", { class: "values" },
    label !== null && entry("label", "Label", el("div", { class: "value" }, shownValue(label))),
    answers.map((answer) => entry("answer", "Answer",
      el("div", { class: "value" }, shownValue(answer.value)),
      note(answer.kinds.map((kind) => [badge(kind), " "]), answer.runs.map((run) => runs[run]).join(", ")),
      answer.reason && note(`Dropped: ${answer.reason}`),
      answer.flags?.map((flag) => note(flag)),
      answer.leaves && table("Parts that differ", ["Part", "Label", "Answer"],
        answer.leaves.map(([path, ...values]) => [path, ...values.map(shownValue)])))));
}

/** For each side, a way to its next passage, or word that it has none. */
function passageLinks(viewer, { label }, answers) {
  const marks = marksOf(answers);
  const kinds = answers.flatMap((answer) => answer.kinds);
  const sought = {
    label: label && kinds.some((kind) => kind !== "invented"),
    answer: kinds.includes("wrong") || kinds.includes("invented"),
  };
  const where = answers.every((answer) => answer.thorough) ? "in the text"
    : "by the quick search that a report this large uses";
  return el("div", { class: "jump" }, ["label", "answer"].filter((kind) => sought[kind]).map((kind) =>
    marks.some((mark) => mark.kind === kind)
      ? button(`Find the ${kind}`, () => viewer.visit(kind))
      : note(`The ${kind} was not found ${where}.`)));
}

/** It also lists values to check, whose cases have no label. */
function errorBrowser(root, data = "errors-data") {
  const { task, runs, fields, categories, kinds, cases, sheet } = readData(data);
  const cellOf = ({ document, field, label, digest }) =>
    ({ id: documents()[document].id, field, label: label || sheet?.empty, digest });
  const book = sheet && decisionBook(task, sheet, cases.map(cellOf), root, { filter, redraw, next, focus });
  const groups = [
    ["any shared error", (found) => found.shared],
    ...Object.keys(categories).map((name) => [name, (found) => found.shared?.category === name]),
    ...kinds.map((name) => [name, (_, answers) => answers.some((a) => a.kinds.includes(name))]),
  ].filter(([, holds]) => cases.some((found) => holds(found, found.answers)));

  const model = menu(runs, filter, "All models");
  const field = menu(fields, filter, "All fields");
  const category = menu(groups.map(([name]) => name), filter, "All categories");
  const search = el("input", { type: "search", placeholder: "Id or value", oninput: filter });
  const list = walkWithArrows(el("div", { class: "rows cases", role: "group", "aria-label": "Cases" }));
  const pages = pager(CASES_PER_PAGE, "cell", drawPage);
  const viewer = documentViewer();
  const detail = el("div", { class: "detail stack" });
  let matching = [];
  let onPage = [];

  const answersOf = ({ answers }) =>
    model.value ? answers.filter((answer) => answer.runs.includes(Number(model.value))) : answers;

  function filter() {
    const words = search.value.trim().toLowerCase();
    matching = cases.filter((found) => {
      const answers = answersOf(found);
      const texts = [cellOf(found).id, found.label ?? "", ...answers.map((answer) => answer.value)];
      return answers.length > 0
        && (!field.value || found.field === fields[field.value])
        && (!category.value || groups[category.value][1](found, answers))
        && (!book || book.shows(cellOf(found)))
        && texts.some((text) => text.toLowerCase().includes(words));
    });
    pages.reset(matching.length);
  }

  function drawRow(row, found) {
    const answer = answersOf(found)[0];
    return fill(row,
      el("span", {}, el("b", {}, found.field), " ", el("small", {}, cellOf(found).id)),
      badge(book?.mark(cellOf(found)) ?? found.shared?.category ?? answer.kinds[0]),
      el("span", { class: "change" }, found.label !== null && [shownValue(found.label), " → "], shownValue(answer.value)));
  }

  function drawPage(first, end) {
    onPage = matching.slice(first, end);
    fill(list, onPage.map((found) => {
      const row = button("", () => open(row, found));
      return drawRow(row, found);
    }));
    list.scrollTop = 0;
    list.hidden = first === end;
    if (list.firstChild) list.firstChild.click();
    else fill(detail, note("No error matches these filters."));
  }

  function open(row, found) {
    makeCurrent(list.children, row);
    const { shared } = found;
    const answers = answersOf(found);
    fill(detail,
      el("h3", {}, found.field, " ", shared && badge(shared.category)),
      shared && note(`${shared.votes} models agree against the label. ${categories[shared.category]}`),
      caseValues(found, answers, runs),
      passageLinks(viewer, found, answers),
      viewer.element,
      book && decisionForm(book, cellOf(found), { ...found, answers }));
    viewer.show(found.document, marksOf(answers));
  }

  function redraw() {
    onPage.forEach((found, at) => drawRow(list.children[at], found));
  }

  function focus() {
    list.querySelector("[aria-current=true]")?.focus();
  }

  function next() {
    (list.querySelector("[aria-current=true] + button") ?? pages.element.lastChild).click();
    focus();
  }

  fill(root,
    el("div", { class: "controls" },
      labelled("Model", model), labelled("Field", field), labelled("Category", category),
      book?.control, labelled("Search", search)),
    el("div", { class: "browser" }, el("div", { class: "listing" }, pages.element, list), detail),
    book?.bar);
  filter();
}
