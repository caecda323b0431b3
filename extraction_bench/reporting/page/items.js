// A cell's label and answers, with lists and objects as tables, and each value's places in the document.

const ROWS_AT_FIRST = 8; // up to so many rows, those that agree are shown too
const PLACES_AT_FIRST = 6;

const shownValue = (text) => (text ? el("bdi", {}, text) : el("i", {}, "empty"));
const differs = (cell) => cell.length > 2;
/** Label and answer. Of a list, only the values that differ, and how many others there are. */
const sidesOf = (cell) => cell[5] ?? [cell[1], cell[2], 0];
const itemName = ({ name, about }) => (about ? `${name} (${about})` : name);

/** What differs, in one line. */
function changeOf(label, { value, tables }) {
  if (!tables?.length) return [label !== null && [shownValue(label), " → "], shownValue(value)];
  if (label === null) return tables.flatMap(({ rows }) => rows.map((row) => row.about || row.cells[0][2])).join("; ");
  const changes = tables.flatMap(({ rows }) => rows.flatMap((row) => (row.state === "differs" || row.state === "agrees"
    ? row.cells.filter(differs).map((cell) =>
      [cell[0] && `${itemName(row)} ${cell[0]}: `.trimStart(), shownValue(sidesOf(cell)[0]), " → ", shownValue(sidesOf(cell)[1])])
    : [[`${row.state}: `, shownValue(row.about || row.cells[0][1] || row.cells[0][2])]])));
  const more = tables.reduce((sum, table) => sum + table.differ, changes.length - 1);
  return [changes[0], more > 0 && `, and ${count(more)} more`];
}

/** `pick(row, cell, content)` makes the button of a cell that differs. */
function itemTable({ title, rows, differ, agree }, field, hasLabel, pick) {
  const fullestFirst = rows.toSorted((a, b) => b.cells.length - a.cells.length);
  const columns = [...new Set(fullestFirst.flatMap((row) => row.cells.map(([column]) => column)))];
  // One object, or a list of plain values, has room for a column each for label and answer.
  const upright = hasLabel && (!rows[0].name || columns.length === 1);
  const side = (kind, text) => el("mark", { class: kind }, shownValue(text));
  const others = (cell) => cell[5] && el("small", {}, ` and ${count(cell[5][2])} more in both`);
  const head = (text, state) =>
    el("th", { scope: "row" }, text.split(/(?<=[._])/).map((part) => [part, el("wbr", {})]), " ", hasLabel && ["missing", "invented"].includes(state) && badge(state));

  function across(row) {
    const cells = columns.map((column) => row.cells.find(([own]) => own === column)).map((cell) => {
      if (!cell || !differs(cell)) return cell?.[1];
      if (!hasLabel) return pick(row, cell, cell[2]);
      const [from, to] = sidesOf(cell);
      const both = el("span", { class: `${from}${to}`.length < 20 && "brief" },
        row.state !== "invented" && side("label", from), row.state === "differs" && " → ", row.state !== "missing" && side("answer", to));
      return [pick(row, cell, both), others(cell)];
    });
    return [el("tr", {}, head(hasLabel ? row.name : row.name.replace("Extra", "Item"), row.state), cells.map((cell) => el("td", {}, cell)))];
  }
  const down = (row) => row.cells.map((cell) => el("tr", {}, head(row.name || cell[0], row.state),
    ["label", "answer"].map((kind, at) => {
      if (!differs(cell)) return el("td", {}, cell[1]);
      const text = sidesOf(cell)[at];
      return el("td", {}, text ? pick(row, cell, side(kind, text)) : shownValue(""), others(cell));
    })));

  const drawn = rows.flatMap(upright ? down : across);
  const folded = drawn.length > ROWS_AT_FIRST ? drawn.filter((row) => !row.querySelector("button")) : [];
  for (const row of folded) row.hidden = true;
  const unfold = button(`Show ${count(folded.length)} more that ${folded.length === 1 ? "agrees" : "agree"}`, () => {
    for (const row of folded) row.hidden = false;
    unfold.remove();
  }, { class: "link" });
  const short = columns.map((name) => name.split(".").at(-1));
  const header = ["", ...(upright ? ["Label", "Answer"] : short.map((name, at) => (short.indexOf(name) === short.lastIndexOf(name) ? name : columns[at])))];
  return [
    title !== field && el("h4", {}, title.replaceAll(".", " › ")),
    saysIfCut(el("div", { class: "items" }, el("table", { "aria-label": title, class: upright && (rows[0].name ? "upright" : "upright object") },
      el("thead", {}, el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)))), el("tbody", {}, drawn)))),
    folded.length > 0 && unfold,
    differ + agree > 0 && note(`${plural(differ + agree, "more row")}, of which ${count(differ)} differ, would make the page too large.`),
  ];
}

/** Marks some values in a document, and gives a "1 of N" for each. The first place is the likeliest. */
function placeSteppers(viewer, number, places) {
  const { extent, pieces, pages } = documents()[number];
  const carried = ([start, end]) => pages || extent === "whole"
    || pieces.some(([from, , text]) => from <= start && end <= from + Array.from(text).length);
  const values = [...new Map(places.map((one) => [JSON.stringify([one.side, one.value, one.spans[0]]), one])).values()]
    .map((one) => ({ ...one, marks: one.spans.filter(carried).map(([start, end]) => ({ kind: one.side, start, end })) }));
  viewer.show(number, values.flatMap((one) => one.marks));
  if (extent === "no-text") return null;

  const rows = values.map(({ side, value, marks, count: all, thorough }) => {
    let at = 0;
    const go = (by) => {
      at = (at + by + marks.length) % marks.length;
      fill(status, `${count(at + 1)} of ${count(marks.length)}`);
      viewer.go(marks[at]);
    };
    const status = button(`1 of ${count(marks.length)}`, () => go(0), { title: `Go to the ${side}`, "aria-live": "polite" });
    const [back, on] = [["‹", "Previous", -1], ["›", "Next", 1]].map(([sign, word, by]) =>
      marks.length > 1 && button(sign, () => go(by), { "aria-label": `${word} place of the ${side}` }));
    return el("li", {}, el("small", { class: "side" }, side), el("span", {}, el("mark", { class: side }, shownValue(value))),
      all > marks.length && el("small", {}, `${count(all - marks.length)} more not marked`),
      !thorough && el("small", { title: "A report this large reads only the likely places." }, "quick search"),
      marks.length > 0 && el("div", { class: "turner" }, back, status, on),
      !all && el("small", {}, `The ${side} was not found in the text.`));
  });
  const list = el("ul", { class: "places" }, rows.slice(0, PLACES_AT_FIRST));
  const more = rows.length - PLACES_AT_FIRST;
  if (more > 0) list.append(el("li", {}, button(`Show ${count(more)} more`, () => fill(list, rows), { class: "link" })));
  return list;
}

/** A cell ({document, label, answers}) beside its document. `about(answer)` says who gave an answer. */
function cellReview(root, viewer, { document: number, field, label, answers }, about, book, top = [], bottom = []) {
  const places = el("div", {});
  const picked = el("div", { class: "picked" });
  const buttons = [];
  const { id } = documents()[number];

  const picker = (answer) => (row, cell, content) => {
    const [column, from, to, numbers, path] = cell;
    const each = button(content, () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other.cell === cell);
      const name = row.name ? `${itemName(row)}: ${column}` : column;
      fill(picked, column && label !== null && [el("b", {}, name), " ",
        path && leafDecision(book, { id, field: path, label: from, passage: name }, to)]);
      fill(places, placeSteppers(viewer, number, numbers.map((at) => answer.places[at])),
        !numbers.length && note("Not searched for: too many values of this answer differ."));
    });
    buttons.push(Object.assign(each, { cell, row }));
    return each;
  };
  const entry = (kind, term, ...detail) =>
    el("div", {}, el("dt", {}, el("mark", { class: kind }, term)), el("dd", {}, detail));
  const plain = (text) => el("div", { class: "value" }, shownValue(text));
  const values = el("dl", { class: "values" },
    label !== null && !answers.every((answer) => answer.tables?.length) && entry("label", "Label", plain(label)),
    answers.map((answer, at) => {
      const tables = answer.tables?.map((table) => itemTable(table, field, label !== null, picker(answer)));
      const made = entry("answer", answers.length > 1 ? `Answer ${at + 1}` : "Answer", !tables?.length && plain(answer.value), about(answer),
        answer.verdicts?.map(([value, same, reason]) => note(
          el("b", {}, "The judge finds ", tables?.length ? el("q", {}, value) : "it", same ? " the same: " : " different: "), reason)));
      if (tables?.length) made.append(el("dd", { class: "wide" }, tables));
      return made;
    }));
  fill(root, el("div", { class: "stack" }, top, values, picked), el("div", { class: "source" }, places, viewer.element), bottom);
  // A whole item is easiest to find by its description.
  const first = buttons.find(({ row, cell }) => row === buttons[0].row && row.about && cell.includes(row.about));
  if (buttons.length) (first ?? buttons[0]).click();
  else fill(places, placeSteppers(viewer, number, answers.flatMap((answer) => answer.places)));
}
