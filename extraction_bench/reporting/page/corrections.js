// Deciding a cell or one of its leaves, by mouse or by keyboard.

// Each choice is a decision, its key, its words in the form, and its badge.
const UNDECIDED = ["", "u", "Undecided"];
const CORRECTING = {
  legend: "Your decision on the label",
  choices: [UNDECIDED, ["accept", "a", "Accept the new value", "accepted"],
    ["keep", "k", "Keep the label", "kept"], ["both", "b", "Allow both", "both allowed"]],
};
const CHECKING = { legend: "Your check", choices: [UNDECIDED, ["accept", "a", "Accept this value", "checked"]] };

/**
 * The decisions of one list of cases. Of the list, `filter()` applies its filters, `redraw()` draws
 * its badges, `next()` opens the next case, and `focus()` puts the keyboard on the current one.
 */
function decisionBook(task, sheet, cells, root, list) {
  const correcting = sheet.name === "corrections";
  const { legend, choices } = correcting ? CORRECTING : CHECKING;
  const store = (readData("desk-data").served ? serverStore : browserStore)(task, sheet, cells, changed);
  const status = menu(["Undecided", "Decided"], list.filter, "All");
  let withLeaves;

  function changed(loaded = false) {
    withLeaves = null;
    if (loaded && status.value) list.filter();
    list.redraw();
    for (const form of root.querySelectorAll(".decision, .leaf")) form.refresh();
  }

  /** A decision lapses with the label that it judged. */
  function get(cell) {
    const row = store.rows.get(keyOf(cell));
    return row && (!row.label || row.label === cell.label) ? row : null;
  }

  function mark(cell) {
    withLeaves ??= Map.groupBy([...store.rows.values()].filter((row) => row.decision), (row) => row.id);
    const leaves = withLeaves.get(cell.id)?.filter((row) => isInside(row.field, cell.field)).length;
    const words = choices.find(([decision]) => decision === get(cell)?.decision)?.[3];
    if (words && !correcting) return `✓ ${get(cell).new_value.replace(/^(.{16}).+/su, "$1…") || "empty"}`;
    return words ? `✓ ${words}` : leaves ? `✓ ${plural(leaves, "part")}` : null;
  }

  root.addEventListener("keydown", (event) => {
    const form = event.target.closest(".decision") ?? root.querySelector(".leaf[open] .decision, .detail > .decision");
    const typing = event.target.matches("textarea, select, input:not([type=radio])");
    if (!form || typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (form.press(event.key.toLowerCase())) event.preventDefault();
  });
  // A value is saved when its box is left.
  addEventListener("beforeunload", () => document.activeElement?.blur(), { capture: true });
  const keys = [...choices.slice(1), UNDECIDED].map(([, key, words]) => [key.toUpperCase(), words.split(" the")[0].toLowerCase()]);
  const help = [...keys, ["E", "edit, then Enter"], ["1–9", "take that answer"], ["↑ ↓", "move"]];
  return {
    correcting, legend, choices, get, mark, list,
    empty: sheet.empty,
    save: store.save,
    control: labelled("Decision", status),
    shows: (cell) => !status.value || (status.value === "1") === Boolean(mark(cell)),
    bar: [store.bar, el("p", { class: "note keys" }, help.map(([key, words]) => el("span", {}, el("kbd", {}, key), ` ${words}`)))],
  };
}

let formsMade = 0;

/** The form for a cell, given the answers that are shown. It saves with every change. */
function decisionForm(book, cell, { label, shared, answers, open }, isLeaf = false) {
  const offers = answers.map((answer) => answer.value);
  // Where drafts disagree none is offered, or people would accept it unread.
  const offered = open ? "" : offers.includes(shared?.answer) ? shared.answer : offers[0];
  const value = el("textarea", { rows: 1, spellcheck: "false", onchange: save, oninput, onkeydown });
  const reason = el("input", { type: "text", oninput: save });
  const problem = el("p", { class: "problem", role: "alert" });
  const name = `decision-${formsMade++}`;
  const radios = book.choices.map(([decision]) => el("input", { type: "radio", name, value: decision, onchange: save }));
  const box = labelled(book.correcting ? "New value" : "Value", value);
  // A table's value is JSON, which few want to read.
  const folded = answers.some((answer) => answer.tables?.length) && /^[[{]/.test(offers.find(Boolean) ?? label)
    && el("details", { class: "json" }, el("summary", {}, "Edit the whole value as JSON"), box);
  let shown = null; // the saved row that the controls started from
  let saving = 0;

  function refresh() {
    const saved = book.get(cell);
    if (saving || gist(saved) === shown) return;
    shown = gist(saved);
    value.value = !(changesLabel(saved) || saved?.edited) ? offered : saved.new_value === book.empty ? "" : saved.new_value;
    reason.value = saved?.note ?? "";
    showChoice();
    for (const radio of radios) radio.checked = radio.value === (saved?.decision ?? "");
    fill(problem, saved?.replaced && `The newer corrections file replaced this browser's decision: ${saved.replaced}`);
  }

  function showChoice() {
    offerButtons.forEach((each, at) => each.setAttribute("aria-pressed", offers[at] === value.value));
    if (folded && !offers.includes(value.value)) folded.open = true;
  }

  async function save() {
    showChoice();
    const decision = radios.find((radio) => radio.checked)?.value ?? "";
    const row = { ...cell, decision, new_value: value.value, note: reason.value, category: shared?.category };
    // With it, the reader undoes a spreadsheet's respelling; it must not undo the user's own.
    row.models = value.value === shared?.answer ? shared.offer : "";
    if (gist(row) === gist(book.get(cell)) && !saving) return Boolean(fill(problem));
    saving++;
    try {
      await book.save(row, [cell.label, ...offers]);
      shown = gist(book.get(cell));
      return Boolean(fill(problem));
    } catch (error) {
      saving--;
      refresh();
      saving++;
      return !fill(problem, `Not saved: ${error.message}`);
    } finally {
      saving--;
    }
  }

  /** A value that was typed may be refused, so the next case waits for it. */
  async function decide(decision) {
    radios.find((radio) => radio.value === decision).checked = true;
    const saved = save();
    if (!decision || isLeaf || (!offers.includes(value.value) && !(await saved))) return;
    book.list.next();
  }

  /** To type a value is to accept it, or it would be lost when the next case opens. */
  function oninput() {
    if (radios[0].checked) radios[1].checked = true;
  }

  function onkeydown(event) {
    if (event.key === "Escape") {
      shown = null;
      refresh();
      book.list.focus();
    }
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    decide(radios.find((radio) => radio.checked && radio.value === "both")?.value ?? "accept");
  }

  /** Whether the key means something here. */
  function press(key) {
    const choice = book.choices.find(([, own]) => own === key);
    if (/^[1-9]$/.test(key) && key <= offers.length) {
      value.value = offers[key - 1];
      decide("accept");
    } else if (key === "e" || (key === "a" && open && !value.value)) {
      if (folded) folded.open = true;
      value.focus();
      value.select();
    } else if (choice) decide(choice[0]);
    else return false;
    return true;
  }

  const offerButtons = answers.slice(0, 9).map((answer, at) =>
    button([el("kbd", {}, at + 1), " ", folded ? changeOf(label, answer) : shownValue(answer.value.slice(0, 80))],
      () => press(String(at + 1)), { title: "Accept this answer" }));
  const form = el("fieldset", { class: "decision" },
    el("legend", {}, isLeaf ? "Your decision on this value" : book.legend),
    el("div", { class: "choices" }, radios.map((radio, at) => el("label", {}, radio, book.choices[at][2]))),
    (offers.length > 1 || folded) && el("div", { class: "offers" }, offerButtons),
    folded,
    el("div", { class: "controls" }, !folded && box, book.correcting && labelled("Note", reason)),
    problem);
  refresh();
  return Object.assign(form, { refresh, press });
}

/** A way to correct one leaf alone, such as `lines[2].amount`. Null where there is none. */
function leafDecision(book, part, answer) {
  if (!book?.correcting) return null;
  const cell = { ...part, label: part.label || book.empty };
  const summary = el("summary", {});
  const leaf = el("details", { class: "leaf" }, summary);
  summary.addEventListener("click", () =>
    leaf.append(decisionForm(book, cell, { answers: [{ value: answer ?? "" }] }, true)), { once: true });
  leaf.refresh = () => fill(summary, book.mark(cell) ?? "Correct this value alone");
  leaf.refresh();
  return leaf;
}
