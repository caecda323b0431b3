// The error browser: filters, a page of cases, and one case beside its document.

const CASES_PER_PAGE = 25;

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
  const detail = el("div", { class: "detail" });
  const memory = remembered(root, [model, field, category, book?.control.lastChild, search]);
  let reopened = memory.open;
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
    const at = matching.findIndex((found) => cellOf(found).id === reopened?.[0] && found.field === reopened[1]);
    reopened = null;
    pages.reset(matching.length, Math.max(at, 0));
  }

  function drawRow(row, found) {
    const answer = answersOf(found)[0];
    return fill(row,
      el("span", {}, el("b", {}, found.field), " ", el("small", { title: cellOf(found).id }, cellOf(found).id)),
      badge(book?.mark(cellOf(found)) ?? found.shared?.category ?? answer.kinds[0]),
      el("span", { class: "change" }, changeOf(found.label, answer)));
  }

  function drawPage(first, end, at) {
    onPage = matching.slice(first, end);
    fill(list, onPage.map((found) => {
      const row = button("", () => open(row, found));
      return drawRow(row, found);
    }));
    list.scrollTop = 0;
    list.hidden = first === end;
    const row = list.children[at - first];
    fill(detail, note("No error matches these filters."));
    memory.keep(null);
    row?.click();
    if (at > first) reveal(list, row);
  }

  function open(row, found) {
    makeCurrent(list.children, row);
    const { shared } = found;
    const answers = answersOf(found);
    const about = (answer) => [
      note(answer.kinds.map((kind) => [badge(kind), " "]), answer.runs.map((run) => runs[run]).join(", ")),
      answer.reason && note(`Dropped: ${answer.reason}`),
      answer.flags?.map((flag) => note(flag)),
    ];
    const top = [el("h3", {}, found.field, " ", shared && badge(shared.category)),
      shared && note(`${shared.votes} models agree against the label. ${categories[shared.category]}`)];
    const shown = { ...found, answers };
    cellReview(detail, viewer, shown, about, book, top, book && decisionForm(book, cellOf(found), shown));
    memory.keep([cellOf(found).id, found.field]);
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
