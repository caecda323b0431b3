// A document with numbered lines and highlighted passages.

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

/** A line's text, cut wherever one of the marks ({start, end, kind}) begins or ends. */
function markedText({ start, characters }, marks) {
  const end = start + characters.length;
  const inside = marks.filter((mark) => mark.start < end && mark.end > start);
  const edges = inside.flatMap((mark) => [Math.max(mark.start, start), Math.min(mark.end, end)]);
  const cuts = [...new Set([start, end, ...edges])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, at) => {
    const from = cuts[at];
    const text = characters.slice(from - start, to - start).join("").replaceAll("\f", "");
    const kinds = inside.filter((mark) => mark.start <= from && to <= mark.end).map((m) => m.kind);
    return kinds.length ? el("mark", { class: [...new Set(kinds)].join(" ") }, text) : text;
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

function documentViewer() {
  const caption = el("figcaption", {});
  const sheet = el("div", { class: "sheet", role: "region", tabindex: 0 });
  sheet.setAttribute("aria-label", "Document text");

  function reveal(mark) {
    sheet.scrollTo(0, 0);
    if (!mark) return;
    const [box, frame] = [mark.getBoundingClientRect(), sheet.getBoundingClientRect()];
    const left = Math.min(box.right - frame.right + 24, box.left - frame.left - 56);
    sheet.scrollTo(left, box.top - frame.top - sheet.clientHeight / 3);
  }

  /** Shows a document with its marks, and `currentLine` picked out. */
  function show(number, marks = [], currentLine = null) {
    const { id, extent, pieces } = documents()[number];
    const all = pieces.flatMap(linesOf);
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
    fill(caption, el("b", {}, id), el("span", {}, EXTENT_NOTES[extent] ?? shortened));
    fill(sheet, rows);
    sheet.hidden = !rows.length;
    sheet.classList.toggle("columns", isInColumns(lines));
    reveal(sheet.querySelector("[aria-current=true] mark") ?? sheet.querySelector("mark"));
  }

  let visits = 0;
  /** Scrolls to the next mark of a kind, round and round. */
  function visit(kind) {
    const found = sheet.querySelectorAll(`mark.${kind}`);
    reveal(found[visits++ % found.length]);
  }

  return { element: el("figure", { class: "viewer" }, caption, sheet), show, visit };
}
