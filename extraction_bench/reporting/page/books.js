// Where decisions are kept: in the browser until they are exported, or in `serve`'s files.
// A store has `rows` by key, `save(row)`, which may reject with a reason, and an element `bar`.

// As formats/spreadsheet.py has them. Python's \s takes in \x1c-\x1f and \x85, and not \ufeff.
const FORMULA = /^(?:(?:['\x1c-\x1f\x85]|[^\S\ufeff])*[=+\-@＝＋－＠]|'*[\t\r])/;
const NEGATIVE_NUMBER = /^-[0-9]+(\.[0-9]+)?$/;

function csvCell(value) {
  let text = value.replaceAll("\0", "");
  if (FORMULA.test(text) && !NEGATIVE_NUMBER.test(text)) text = `'${text}`;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const csvText = (rows) => `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`;
const keyOf = ({ id, field, digest }) => JSON.stringify([digest ?? id, field]);
const byKey = (rows) => new Map(rows.map((row) => [keyOf(row), row]));
const changesLabel = (row) => row?.decision === "accept" || row?.decision === "both";
const isInside = (path, outer) => path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);

/** A row in words. Rows that say the same are equal in this form. */
const gist = (row) =>
  [row?.decision, (changesLabel(row) || row?.edited) && `"${row.new_value}"`, row?.note && `(${row.note})`].filter(Boolean).join(" ");

/** What `report` might not read in a value, by the shapes of decisions.py. */
function misspellings(shape, value) {
  if (value === null || value === "") return [];
  if (typeof value === "string" && (shape.fields || (shape.many && value.startsWith("[")))) {
    try {
      value = JSON.parse(value);
    } catch {
      return ["write it as JSON, as the label is"];
    }
  }
  const members = new Map(shape.fields);
  if (shape.type === "map") {
    return value?.constructor === Object ? Object.values(value).flatMap((one) => misspellings(members.get("value"), one))
      : ["write it as a JSON object"];
  }
  const items = !shape.many ? [value] : typeof value === "string" ? value.split(shape.separator) : Array.isArray(value) ? value : [value];
  return items.filter((item) => item !== null).flatMap((item) => {
    if (shape.type === "list") return misspellings(members.get("row"), item);
    if (shape.type === "tuple" && item.length === members.size && Array.isArray(item)) {
      return shape.fields.flatMap(([, inner], at) => misspellings(inner, item[at]));
    }
    if (shape.fields) {
      return item.constructor !== Object ? ["write each item as the label's are"] : Object.entries(item)
        .flatMap(([name, part]) => (members.has(name) ? misspellings(members.get(name), part) : `${name} is no field`));
    }
    if (typeof item === "object") return "write one value here, not a list or an object";
    const text = String(item).trim();
    const day = /^\d{4}-\d\d-\d\d/.exec(text)?.[0];
    const fits = shape.choices ? shape.choices.some((choice) => choice.toLowerCase() === text.toLowerCase())
      : !shape.pattern || (new RegExp(`^(?:${shape.pattern})$`).test(text) && (!day || new Date(day).toJSON()?.startsWith(day)));
    return fits ? [] : `write "${text}" as ${shape.example}`;
  });
}

/** Decisions in localStorage, over those of the file that the page was made with. */
function browserStore(task, { exportName, columns, empty, decided, modified, shapes }, cells, changed) {
  const storageKey = JSON.stringify(["extraction-bench", ...task]);
  // Pages in other folders share the storage, and their task may have the same name.
  const folder = location.pathname.replace(/(\/selection)?\/[^/]*$/, "");
  const [fromFile, listed] = [byKey(decided), byKey(cells)];
  const ids = new Set([...cells, ...decided].map((cell) => cell.id));
  const exporter = button("", download);
  const warning = el("p", { class: "note", role: "status" });
  const rows = new Map();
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

  /** Reads what any tab has decided, lets `change` alter it, and stores the result. */
  function update(change) {
    withStorage((storage) => (made = byKey(JSON.parse(storage.getItem(storageKey) ?? "[]"))));
    const own = () => [...made].filter(([, row]) => row.folder === folder || (!row.folder && ids.has(row.id)) || listed.has(keyOf(row)));
    if (change) {
      change(own());
      withStorage((storage) => storage.setItem(storageKey, JSON.stringify([...made.values()])));
    }
    rows.clear();
    for (const [key, row] of [...fromFile, ...own()]) rows.set(key, row);
    const all = [...rows.values()];
    const replaced = all.filter((row) => row.replaced).length;
    fill(exporter, `Export ${plural(lines().filter((row) => row.decision).length, "decision")}`);
    exporter.setAttribute("aria-disabled", !all.some(gist));
    fill(warning, replaced > 0 && `The corrections file is newer, and replaces ${plural(replaced, "decision")} made in this browser.`);
  }

  /** The newer of the file and the browser wins. A row that was exported and is gone was deleted. */
  function yieldToFile(own) {
    for (const [key, row] of own) {
      const theirs = fromFile.get(key);
      if (modified <= (row.time ?? 0) || !(row.exported || gist(theirs) !== (row.over ?? ""))) continue;
      const replaced = gist(theirs) !== gist(row) && gist(row);
      made.set(key, { ...row, decision: "", note: "", ...theirs, folder, time: modified, over: gist(theirs), exported: true, replaced });
    }
  }

  /** A decision lapses when its label changes, and is then only a note. */
  const lines = () => [...rows].filter(([, row]) => gist(row)).map(([key, row]) => {
    const label = listed.get(key)?.label ?? row.label;
    return row.decision && ![label, ""].includes(row.label) && label !== (row.new_value || empty)
      ? { ...row, decision: "", note: `Before the label changed: ${gist(row)}` } : row;
  });

  function download() {
    update((own) => own.forEach(([, row]) => (row.exported = true)));
    const table = lines().map((row) => columns.map((column) => ({ ...row, new_value: row.new_value || empty })[column] ?? ""));
    if (!table.length) return;
    const href = URL.createObjectURL(new Blob([csvText([columns, ...table])], { type: "text/csv" }));
    el("a", { href, download: exportName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  function obstacle(row, offered) {
    const other = [...rows.values()].find((it) =>
      it.id === row.id && changesLabel(it) && (isInside(it.field, row.field) || isInside(row.field, it.field)));
    if (other) return `${other.field} is changed too. Take that decision back first`;
    const shape = new Map(shapes).get(row.field.replace(/\[(\d+|"([^"\\]|\\.)*")\](?=\.|$)/g, ""));
    if (!shape || row.new_value === empty) return null;
    // The label and the answers were read, however they are spelt.
    const read = offered.filter((value) => value !== empty).flatMap((value) => misspellings(shape, value));
    return misspellings(shape, row.new_value.trim()).find((fault) => !read.includes(fault));
  }

  update(yieldToFile);
  addEventListener("storage", () => (update(), changed()));
  addEventListener("beforeunload", (event) => {
    if (!remembered && made.size) event.preventDefault();
  });
  const command = `${readData("desk-data").command} --corrections ${exportName}`;
  return {
    rows,
    bar: el("div", { class: "export" }, exporter, note("Move the file to where you run commands, and rescore at no cost: ", el("code", {}, command)), warning),
    async save(row, offered) {
      update();
      const reason = changesLabel(row) && obstacle(row, offered);
      if (reason) throw new Error(`${reason}.`);
      const key = keyOf(row);
      update(() => made.set(key, { ...row, folder, time: Math.max(Date.now(), modified), over: gist(fromFile.get(key)) }));
      changed();
    },
  };
}

const NO_ANSWER = "The server does not answer. Start the serve command again.";

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // Not a relative address, which fails where the page's own holds the token.
  const reply = await fetch(new URL(path, location.origin + location.pathname), { ...post, keepalive: post?.body.length < 16_000 })
    .catch(() => Promise.reject(new Error(NO_ANSWER)));
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

let scoresTimer;
let scoresAsked = 0;

/** Draws the recommendation and the runs again, once the decisions pause. */
function updateScores() {
  clearTimeout(scoresTimer);
  scoresTimer = setTimeout(async () => {
    const turn = ++scoresAsked;
    const { html, problem } = await ask("scores").catch((error) => ({ html: "", problem: `These scores may be old. ${error.message}` }));
    if (turn !== scoresAsked) return;
    // The one place where markup enters the page. The server escaped it as it did the page itself.
    for (const part of [...new DOMParser().parseFromString(html, "text/html").body.children]) {
      const old = document.getElementById(part.id);
      if (old && !old.isEqualNode(part)) old.replaceWith(part);
    }
    document.querySelector("#recommendation .problem")?.remove();
    if (problem) document.querySelector("#recommendation .case").append(el("p", { class: "caveat problem" }, problem));
  }, 300);
}

/** Decisions in the server's file. Requests go one at a time, in the order they were made. */
function serverStore(task, { name }, _cells, changed) {
  const rows = new Map();
  const memory = remembered({ id: JSON.stringify([name, task]) }, []);
  const madeHere = byKey(memory.open ?? []);
  const [refused, unsent] = [new Map(), new Map()];
  const bar = el("div", { class: "saving", role: "status" });
  let [queue, waiting, file, notices] = [Promise.resolve(), 0, "", []];

  function inTurn(step) {
    waiting++;
    draw();
    const done = queue.then(step).finally(() => (waiting--, draw(), changed()));
    queue = done.catch(() => {});
    return done;
  }

  function take(listed) {
    const versions = () => [...rows.values()].map((row) => row.version).join();
    const before = versions();
    rows.clear();
    for (const row of listed) rows.set(keyOf(row), row);
    if (versions() !== before && name !== "flags") updateScores();
  }

  async function load() {
    try {
      const sheet = (await ask("decisions")).sheets[name];
      [file, notices] = [sheet.file, [sheet.problem]];
      if (!sheet.problem) take(sheet.rows);
    } catch (error) {
      notices = [error.message];
    }
  }

  function draw() {
    const decided = [...rows.values()].filter((row) => row.decision).length;
    // As when a spreadsheet saves the copy that it opened before they were made.
    const gone = [...madeHere.values()].filter((row) => file && row.decision && !rows.get(keyOf(row))?.decision);
    const again = (words, lost) => button(words, () => lost.forEach((row) => save(row).catch(() => {})));
    const dismiss = () => (gone.forEach((row) => madeHere.delete(keyOf(row))), draw());
    if (file) memory.keep([...madeHere.values()]);
    fill(bar,
      note(waiting ? "Saving…" : `${plural(decided, "decision")} saved in ${file}.`),
      [...notices, ...refused.values()].map((text) => text && el("p", { class: "problem" }, text)),
      gone.length > 0 && el("p", { class: "problem" }, `${file} no longer has ${plural(gone.length, "decision")} made here. `,
        again("Restore", gone), " ", button("Dismiss", dismiss)),
      unsent.size > 0 && el("p", { class: "problem" }, `Not saved: ${plural(unsent.size, "decision")}. `, again("Save again", [...unsent.values()])));
  }

  function save(row) {
    const key = keyOf(row);
    const seen = rows.get(key)?.version;
    return inTurn(async () => {
      // What this tab saved while the request waited has been seen too.
      const now = rows.get(key)?.version;
      const version = madeHere.has(key) && madeHere.get(key).version === now ? now : seen;
      const body = Object.entries({ ...row, sheet: name, version }).filter(([, text]) => text?.trim());
      refused.delete(key);
      unsent.delete(key);
      try {
        const answer = await ask("decide", Object.fromEntries(body));
        take(answer.rows);
        notices = answer.notices;
        madeHere.set(key, { ...row, version: rows.get(key)?.version });
      } catch (error) {
        if (error.message === NO_ANSWER) unsent.set(key, row);
        else refused.set(key, `Not saved: ${row.field} of ${row.id}, ${gist(row) || "undecided"}. ${error.message}`);
        await load();
        throw error;
      }
    });
  }

  queueMicrotask(() => inTurn(load).then(() => (changed(true), updateScores())));
  addEventListener("focus", () => inTurn(load));
  addEventListener("beforeunload", (event) => (waiting > 1 || unsent.size > 0) && event.preventDefault());
  return { rows, bar, save };
}
