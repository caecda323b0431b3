// Two runs side by side: a count for each field, and the cells behind a count with both raw replies.

const sizeOf = (bits) => bits.toString(2).replaceAll("0", "").length;
const rawText = ([text, more]) =>
  [el("pre", { tabindex: 0 }, shownValue(text)), more > 0 && note(`${plural(more, "more character")} in the run's record.`)];

function twoRuns(root) {
  const data = readData("pair-data");
  const { runs, fields, cells } = data;
  const [done, wrong] = [data.done.map(BigInt), data.wrong.map((own) => own.map(BigInt))];
  const replies = new Map(cells.filter((cell) => cell.replies).map((cell) => [cell.position, cell.replies]));
  const menus = [menu(runs, draw), menu(runs, draw)];
  const [tally, opened] = [el("div", { class: "stack" }), el("div", { class: "stack" })];
  const viewer = documentViewer();
  menus.forEach((each, side) => (each.value = data.start[side]));
  const memory = remembered(root, menus);

  const chosen = () => menus.map((each) => Number(each.value));
  /** The documents in which only one side has a field right. Both must have finished them. */
  const onlyRight = (side, field) => {
    const pair = chosen();
    return done[pair[0]] & done[pair[1]] & ~wrong[pair[side]][field] & wrong[pair[1 - side]][field];
  };

  function draw() {
    const [first, second] = chosen();
    const both = done[first] & done[second];
    const counts = fields.map((_, at) =>
      [onlyRight(0, at), onlyRight(1, at), both & wrong[first][at] & wrong[second][at]].map(sizeOf));
    const most = Math.max(1, ...counts.flatMap((own) => own.slice(0, 2)));
    const totals = [0, 1, 2].map((side) => counts.reduce((sum, own) => sum + own[side], 0));
    const row = (name, own, field) => el("tr", {}, el("th", { scope: "row" }, name),
      [0, 1].map((side) => {
        const bar = el("span", { class: "bar" });
        bar.style.width = field === null ? 0 : `${(own[side] / most) * 70}%`;
        const words = `${name}: ${count(own[side])} right only in the ${["first", "second"][side]} run`;
        return el("td", {}, own[side] ? button([bar, count(own[side])], () => list(side, field, own[side]),
          { "aria-label": words, "data-count": `${side} ${field}` }) : el("span", {}, 0));
      }), el("td", {}, count(own[2])));
    const differing = fields.map((name, at) => counts[at].some(Boolean) && row(name, counts[at], at)).filter(Boolean);
    const header = ["Field", ["Right only in ", el("b", {}, runs[first])], ["Right only in ", el("b", {}, runs[second])], "Wrong in both"];
    const unfinished = sizeOf(done[first] ^ done[second]);
    fill(tally, first === second ? note("Choose two different runs.") : [
      el("table", { class: "tally" }, el("thead", {}, el("tr", {}, header.map((text) => el("th", { scope: "col" }, text)))),
        el("tbody", {}, differing), el("tfoot", {}, row("All fields", totals, null))),
      differing.length < fields.length && note(`Neither has an error in ${plural(fields.length - differing.length, "other field")}.`),
      unfinished > 0 && note(`Left out: ${plural(unfinished, "document")} that only one of them has finished.`)]);
    fill(opened);
    memory.keep(null);
  }

  function list(side, field, total) {
    const key = `${side} ${field}`;
    for (const each of tally.querySelectorAll("button")) each.setAttribute("aria-pressed", each.dataset.count === key);
    const sets = fields.map((_, at) => (field === null || at === field ? onlyRight(side, at) : 0n));
    const found = cells.filter((cell) => (sets[fields.indexOf(cell.field)] >> BigInt(cell.position)) & 1n);
    const detail = el("div", { class: "detail" });
    const wrongAnswer = (cell) => cell.answers[cell.given[chosen()[1 - side]]];
    const cases = caseList(
      (cell) => [cell.field, documents()[cell.document].id, null, changeOf(cell.label, wrongAnswer(cell))],
      (cell, at) => {
        open(detail, cell, wrongAnswer(cell), side);
        memory.keep([key, at]);
      });
    fill(opened, found.length < total && note(`${count(total - found.length)} more would make the page too large. `
      + "To read them, report on a selection with --only or --shard."),
    found.length > 0 && el("div", { class: "browser" }, cases.element, detail));
    cases.show(found, reopenAt);
  }

  function open(detail, cell, answer, rightSide) {
    const sides = chosen().map((run, side) => el("div", {},
      el("h4", {}, el("span", { class: side === rightSide ? "right" : "wrong" }, side === rightSide ? "✓ Right: " : "✗ Wrong: "), runs[run]),
      replies.get(cell.position)[run].map(({ title, text, body }) => [el("small", {}, title), rawText(text),
        body && el("details", {}, el("summary", {}, el("small", {}, "The whole response")), rawText(body))])));
    const about = () => [note(runs[chosen()[1 - rightSide]]), answer.reason && note(`Dropped: ${answer.reason}`)];
    cellReview(detail, viewer, { ...cell, answers: [answer] }, about, null, el("h3", {}, cell.field),
      el("div", { class: "replies" }, sides));
  }

  fill(root, el("div", { class: "controls" }, labelled("First run", menus[0]), labelled("Second run", menus[1])), tally, opened);
  let reopenAt = memory.open?.[1] ?? 0;
  draw();
  root.querySelector(`[data-count="${memory.open?.[0]}"]`)?.click();
  reopenAt = 0;
}
