// A document, as numbered lines or as pictures of its pages, with highlighted passages.

const EXTENT_NOTES = {
  excerpts: "Excerpts only: the whole text would make this page too large.",
  omitted: "The text is left out: it would make this page too large.",
  "no-text": "This document has no text to show.",
};
const MOST_LINES = 3000;
const WIDEST_COLUMNS = 140;

let embeddedDocuments = null;
const documents = () => (embeddedDocuments ??= readData("documents-data"));

/** A piece's lines as {number, start, characters}. Offsets count code points, as Python's do. */
function linesOf([start, firstNumber, text]) {
  const parts = text.split(/(\r\n?|\n)/);
  const lines = [];
  for (let at = 0; at < parts.length; at += 2) {
    const characters = Array.from(parts[at]);
    lines.push({ number: firstNumber + at / 2, start, characters });
    start += characters.length + (parts[at + 1] ?? "").length;
  }
  return lines;
}

/** The element for some marks ({start, end, kind}) that cover the same place. */
const markOf = (marks, text) =>
  Object.assign(el("mark", { class: [...new Set(marks.map((mark) => mark.kind))].join(" ") }, text), { marks });

/** A line's text, cut wherever one of the marks begins or ends. */
function markedText({ start, characters }, marks) {
  const end = start + characters.length;
  const inside = marks.filter((mark) => mark.start < end && mark.end > start);
  const edges = inside.flatMap((mark) => [Math.max(mark.start, start), Math.min(mark.end, end)]);
  const cuts = [...new Set([start, end, ...edges])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, at) => {
    const from = cuts[at];
    const text = characters.slice(from - start, to - start).join("").replace(/\f/g, (_, at) => (from + at > start ? "\n" : ""));
    const over = inside.filter((mark) => mark.start <= from && to <= mark.end);
    return over.length ? markOf(over, text) : text;
  });
}

/** Of a very long document, only the lines around the marks: drawing all would stall the page. */
function linesToDraw(lines, marks) {
  if (lines.length <= MOST_LINES) return lines;
  const reach = Math.floor(MOST_LINES / 2 / Math.max(marks.length, 1));
  const centres = marks.map((mark) => lines.findLastIndex((line) => line.start <= mark.start));
  if (!centres.length) centres.push(reach);
  return lines.filter((_, at) => centres.some((centre) => Math.abs(at - centre) <= reach));
}

const isInColumns = (lines) =>
  lines.every((line) => line.characters.length <= WIDEST_COLUMNS)
  && lines.filter((line) => /\S {3,}\S/.test(line.characters.join(""))).length * 3 > lines.length;

/** Scrolls a frame, and nothing around it, to one of its elements. */
function reveal(frame, element) {
  frame.scrollTo(0, 0);
  if (!element) return;
  const [box, edge] = [element.getBoundingClientRect(), frame.getBoundingClientRect()];
  const left = Math.min(box.right - edge.right + 24, box.left - edge.left - 56);
  frame.scrollTo(left, box.top - edge.top - frame.clientHeight / 3);
}

/** Picks out the elements of one mark, and scrolls to them. */
function pickOut(frame, mark) {
  for (const each of frame.querySelectorAll("mark")) each.classList.toggle("current", each.marks.includes(mark));
  reveal(frame, frame.querySelector("mark.current"));
}

function documentViewer() {
  const caption = el("figcaption", {});
  const sheet = el("div", { class: "sheet", role: "region", tabindex: 0, "aria-label": "Document text" });
  const pictures = pictureViewer();
  const about = el("span", {});
  const views = ["Page", "Text"].map((name) => button(name, () => {
    chosen = name;
    go(current);
  }));
  let [shown, current, chosen] = [null, null, null];

  /** Goes to a mark: in its picture if there is one, unless the reader chose the text. */
  function go(mark) {
    current = mark;
    const hasText = sheet.children.length > 0;
    const asPage = Boolean(shown.pages) && (!hasText || (chosen ? chosen === "Page" : pictures.has(mark)));
    views.forEach((view, at) => {
      view.hidden = !(shown.pages && hasText);
      view.setAttribute("aria-pressed", asPage === (at === 0));
    });
    pictures.element.hidden = pictures.controls.hidden = !asPage;
    about.hidden = asPage;
    sheet.hidden = asPage || !hasText;
    if (asPage) pictures.go(mark);
    else pickOut(sheet, mark);
  }

  /** Shows a document at the first of its marks, and with `currentLine` picked out. */
  function show(number, marks = [], currentLine = null) {
    shown = documents()[number];
    const all = shown.pieces.flatMap(linesOf);
    const lines = linesToDraw(all, marks);
    let expected = 0;
    const rows = lines.map((line) => {
      const classes = ["line"];
      if (line.start > expected + 2) classes.push("after-gap");
      if (line.characters.includes("\f")) classes.push("new-page");
      expected = line.start + line.characters.length;
      const attributes = { class: classes.join(" "), "data-line": line.number };
      attributes["aria-current"] = line.number === currentLine;
      return el("div", attributes, el("span", {}, markedText(line, marks)));
    });
    const shortened = lines.length < all.length && "A long document: only part of it is shown.";
    fill(about, EXTENT_NOTES[shown.extent] ?? shortened);
    fill(caption, el("b", {}, shown.id), about, pictures.controls, el("div", { class: "switch" }, views));
    fill(sheet, rows);
    sheet.classList.toggle("columns", isInColumns(lines));
    pictures.load(shown, marks);
    go(marks[0]);
  }

  return { element: el("figure", { class: "viewer" }, caption, sheet, pictures.element), show, go };
}
