// The error browser: filters, a page of cases, and one case beside its document.

const CASES_PER_PAGE = 25;

/** Pages of cases. `describe(found)` gives a row's field, document, badge and change. */
function caseList(describe, open, none = () => {}) {
  const rows = walkWithArrows(el("div", { class: "rows cases", role: "group", "aria-label": "Cases" }));
  const pages = pager(CASES_PER_PAGE, "cell", drawPage);
  let [all, onPage] = [[], []];

  function redraw() {
    onPage.forEach((found, at) => {
      const [field, id, state, change] = describe(found);
      fill(rows.children[at], el("span", {}, el("b", {}, field), " ", el("small", { title: id }, id)),
        state && badge(state), el("span", { class: "change" }, change));
    });
  }

  function drawPage(first, end, at) {
    onPage = all.slice(first, end);
    fill(rows, onPage.map((found, number) => button("", () => {
      makeCurrent(rows.children, rows.children[number]);
      open(found, first + number);
    })));
    redraw();
    rows.scrollTop = 0;
    rows.hidden = first === end;
    const row = rows.children[at - first];
    if (row) row.click();
    else none();
    if (at > first) reveal(rows, row);
  }

  const focus = () => rows.querySelector("[aria-current=true]")?.focus();
  return {
    element: el("div", { class: "listing" }, pages.element, rows),
    redraw,
    focus,
    show(cases, at) {
      all = cases;
      pages.reset(all.length, at in all ? at : 0);
    },
    next() {
      (rows.querySelector("[aria-current=true] + button") ?? pages.element.lastChild).click();
      focus();
    },
  };
}

/** It also lists values to check, whose cases have no label. */
function errorBrowser(root, data = "errors-data") {
  const { task, runs, fields, categories, kinds, cases, sheet } = readData(data);
  const cellOf = ({ document, field, label, digest }) =>
    ({ id: documents()[document].id, field, label: label || sheet?.empty, digest });
  const list = caseList(describe, open, () => {
    fill(detail, note("Nothing matches these filters."));
    memory.keep(null);
  });
  const book = sheet && decisionBook(task, sheet, cases.map(cellOf), root, { ...list, filter });
  const groups = [
    ["any shared error", (found) => found.shared],
    ...Object.keys(categories).map((name) => [name, (found) => found.shared?.category === name]),
    ...kinds.map((name) => [name, (_, answers) => answers.some((a) => a.kinds.includes(name))]),
  ].filter(([, holds]) => cases.some((found) => holds(found, found.answers)));

  const model = menu(runs, filter, "All models");
  const field = menu(fields, filter, "All fields");
  const category = menu(groups.map(([name]) => name), filter, "All categories");
  const search = el("input", { type: "search", placeholder: "Id or value", oninput: filter });
  const viewer = documentViewer();
  const detail = el("div", { class: "detail" });
  const memory = remembered(root, [model, field, category, book?.control.lastChild, search]);
  let reopened = memory.open;

  const answersOf = ({ answers }) =>
    model.value ? answers.filter((answer) => answer.runs.includes(Number(model.value))) : answers;

  function filter() {
    const words = search.value.trim().toLowerCase();
    const matching = cases.filter((found) => {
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
    list.show(matching, at);
  }

  function describe(found) {
    const [cell, [answer]] = [cellOf(found), answersOf(found)];
    return [cell.field, cell.id, book?.mark(cell) ?? found.shared?.category ?? answer.kinds[0], changeOf(found.label, answer)];
  }

  function open(found) {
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

  fill(root,
    el("div", { class: "controls" },
      labelled("Model", model), labelled("Field", field), labelled("Category", category),
      book?.control, labelled("Search", search)),
    el("div", { class: "browser" }, list.element, detail),
    book?.bar);
  filter();
}
