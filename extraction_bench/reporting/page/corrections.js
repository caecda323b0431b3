// Decisions about labels, and their export as the CSV that `report --corrections` reads.

// As tasks/spreadsheet.py has them. Python's \s takes in \x1c-\x1f and \x85, and not \ufeff.
const FORMULA = /^(?:(?:['\x1c-\x1f\x85]|[^\S\ufeff])*[=+\-@＝＋－＠]|'*[\t\r])/;
const NEGATIVE_NUMBER = /^-[0-9]+(\.[0-9]+)?$/;

function csvCell(value) {
  let text = value.replaceAll("\0", "");
  if (FORMULA.test(text) && !NEGATIVE_NUMBER.test(text)) text = `'${text}`;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const csvText = (rows) => `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`;

/** Rows of the CSV, by cell. A decision lapses with the label that it judged. */
function decisionBook(task, { columns, empty, decided }, cells) {
  const storageKey = JSON.stringify(["extraction-bench", ...task]);
  const keyOf = ({ id, field, label }) => JSON.stringify([id, field, label]);
  const byKey = (rows) => new Map(rows.map((row) => [keyOf(row), row]));
  const fromFile = byKey(decided);
  const known = new Set([...cells, ...decided].map(keyOf));
  let made = new Map();
  let remembered = true;

  // A browser may refuse storage to a file. Decisions then last as long as the page is open.
  function withStorage(use) {
    try {
      if (remembered) use(localStorage);
    } catch {
      remembered = false;
    }
  }
  const load = () => withStorage((storage) => (made = byKey(JSON.parse(storage.getItem(storageKey) ?? "[]"))));
  const rows = () => [...new Map([...fromFile, ...made])]
    .filter(([key, row]) => known.has(key) && (row.decision || row.note))
    .map(([, row]) => row);

  function download() {
    const lines = rows().map((row) => {
      const written = { ...row, new_value: row.new_value || empty };
      return columns.map((column) => written[column] ?? "");
    });
    const href = URL.createObjectURL(new Blob([csvText([columns, ...lines])], { type: "text/csv" }));
    el("a", { href, download: "corrections.page.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  load();
  addEventListener("beforeunload", (event) => {
    if (!remembered && made.size) event.preventDefault();
  });
  return {
    rows,
    download,
    get: (cell) => made.get(keyOf(cell)) ?? fromFile.get(keyOf(cell)),
    set(row) {
      load(); // another tab may have decided something since
      made.set(keyOf(row), row);
      withStorage((storage) => storage.setItem(storageKey, JSON.stringify([...made.values()])));
    },
  };
}

const DECISIONS = [
  ["", "Undecided"],
  ["accept", "Accept the new value"],
  ["keep", "Keep the label"],
  ["both", "Allow both"],
];

/** The form for one case. It saves with every change. */
function decisionForm(book, cell, { shared, answers }, onchange) {
  const offered = shared?.answer ?? answers[0].value;
  const saved = book.get(cell) ?? { decision: "", new_value: offered };
  const value = el("textarea", { rows: 1, spellcheck: "false" });
  const reason = el("input", { type: "text" });
  value.value = saved.new_value;
  reason.value = saved.note ?? "";
  const choices = DECISIONS.map(([decision, words]) => el("label", {},
    el("input", { type: "radio", name: "decision", value: decision, checked: decision === saved.decision }), words));

  function oninput() {
    book.set({
      ...cell,
      decision: form.querySelector(":checked").value,
      new_value: value.value,
      note: reason.value,
      category: shared?.category,
      // With it, the reader undoes a spreadsheet's respelling; it must not undo the user's own.
      models: value.value === offered ? shared?.offer : "",
    });
    onchange();
  }

  const form = el("fieldset", { class: "decision", oninput },
    el("legend", {}, "Your decision on the label"),
    el("div", { class: "choices" }, choices),
    el("div", { class: "controls" }, labelled("New value", value), labelled("Note", reason)));
  return form;
}
