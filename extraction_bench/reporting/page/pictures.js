// A document's images and PDF pages, with a box around each marked value.

const PICTURE_LEFT_OUT = "This picture is left out: it would make the file too large. The serve command shows every page.";

/** A served page carries no pictures, and asks for each when it is shown. */
const fetchPicture = (id, at) =>
  ask("picture", { document_id: id, page: String(at + 1) }).catch((error) => ({ problem: error.message }));

/** A box for each line of a mark. A word is [start, end, left, top, right, bottom], in thousandths. */
function boxesOf(mark, { start, words }) {
  const boxes = [];
  for (const [from, to, left, top, right, bottom] of words) {
    if (start + to <= mark.start || start + from >= mark.end) continue;
    const last = boxes.at(-1);
    const middle = (top + bottom) / 2;
    const runsDown = last?.[0] === left && last[2] === right; // as on a page that is turned
    if (runsDown || (last && last[1] < middle && middle < last[3])) {
      boxes[boxes.length - 1] = [left, top, right, bottom].map((side, at) => (at < 2 ? Math.min : Math.max)(side, last[at]));
    } else boxes.push([left, top, right, bottom]);
  }
  return boxes.map(([left, top, right, bottom]) => {
    const box = markOf([mark]);
    box.style.inset = [top, 1000 - right, 1000 - bottom, left].map((side) => `${side / 10}%`).join(" ");
    return box;
  });
}

function pictureViewer() {
  const { served } = readData("desk-data");
  const element = el("div", { class: "picture", role: "region", tabindex: 0, "aria-label": "Document page" });
  const title = el("span", { role: "status" });
  const turners = [["‹", "Previous page", -1], ["›", "Next page", 1]].map(([sign, name, by]) =>
    button(sign, () => turnTo((at + by + shown.pages.length) % shown.pages.length), { "aria-label": name }));
  const zoom = button("Zoom", () => {
    zoom.setAttribute("aria-pressed", element.classList.toggle("zoomed"));
    pickOut(element, current);
  }, { "aria-pressed": "false" });
  let [shown, marks, current, at, turns] = [null, [], null, 0, 0];

  const pageOf = (mark) =>
    Math.max(shown.pages.findLastIndex(({ start }) => start !== null && start <= mark?.start), 0);

  async function turnTo(number) {
    const [page, turn] = [shown.pages[(at = number)], ++turns];
    fill(title, page.title, shown.pages.length > 1 && (page.title === `Page ${at + 1}`
      ? ` of ${count(shown.pages.length)}` : ` (${at + 1} of ${count(shown.pages.length)})`));
    for (const turner of turners) turner.hidden = shown.pages.length < 2;
    if (served && !page.image) {
      fill(element, note("Loading…"));
      Object.assign(page, await fetchPicture(shown.id, at));
    }
    const image = page.image && el("img", { src: page.image, alt: `${shown.id}: ${page.title}` });
    const drawn = await image?.decode().then(() => true, () => false);
    if (turn !== turns) return;
    const why = image ? "This image is broken." : page.problem ?? PICTURE_LEFT_OUT;
    fill(element, drawn ? el("div", {}, image, marks.map((mark) => boxesOf(mark, page))) : note(why));
    pickOut(element, current);
  }

  return {
    element,
    controls: el("div", { class: "turner" }, turners[0], title, turners[1], zoom),
    has: (mark) => Boolean(served || shown.pages[pageOf(mark)].image),
    load(document, itsMarks) {
      [shown, marks] = [document, itsMarks];
      turns += 1;
    },
    go(mark) {
      current = mark;
      turnTo(pageOf(mark));
    },
  };
}
