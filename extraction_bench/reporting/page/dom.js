// Elements and controls. Text enters the page only as text nodes, never as markup.

// What text.py makes printable: controls, and characters that reorder their neighbours.
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function printable(text) {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** Replaces an element's content. Lists are flattened; null and false are left out. */
function fill(element, ...content) {
  const fragment = document.createDocumentFragment();
  for (const child of content.flat(Infinity)) {
    if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(printable(String(child)));
  }
  element.replaceChildren(fragment);
  return element;
}

function el(name, attributes, ...content) {
  const element = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false) element.setAttribute(key, value);
  }
  return fill(element, content);
}

const readData = (id) => JSON.parse(document.getElementById(id).textContent);
const count = (number) => number.toLocaleString("en-US");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const note = (...content) => el("p", { class: "note" }, content);
const badge = (text) => el("span", { class: "badge" }, text);

function button(text, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, text);
}

/** A menu whose values are positions in `names`, or "" for the first entry `any`. */
function menu(names, onchange, any = null) {
  const options = names.map((name, position) => el("option", { value: position }, name));
  return el("select", { onchange }, any && el("option", { value: "" }, any), options);
}

const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.classList.toggle("scrolls", target.scrollWidth > target.clientWidth + 1);
});
/** A phone shows no scroll bar, so a table that is cut off says so. */
function saysIfCut(element) {
  widths.observe(element);
  return element;
}

function labelled(text, control) {
  control.setAttribute("aria-label", text);
  return el("label", { class: "control" }, el("span", {}, text), control);
}

/**
 * Restores controls after a reload, and gives back what was `open`. Menus are kept by their words,
 * since a new report may list other runs. The state is in the tab's history, and not in the address.
 */
function remembered(root, controls) {
  const [values, open] = history.state?.[root.id] ?? [[], null];
  const present = controls.filter(Boolean);
  present.forEach((control, at) => {
    const value = control.options ? [...control.options].find((option) => option.text === values[at])?.value : values[at];
    if (value !== undefined) control.value = value;
  });
  let state = null;
  function keep(open) {
    state = [present.map((control) => control.selectedOptions?.[0]?.text ?? control.value), open];
    try {
      history.replaceState({ ...history.state, [root.id]: state }, "");
    } catch {
      // Safari refuses when it is asked too often, as under a key that is held down.
    }
  }
  // A link within the page starts an entry of its own.
  addEventListener("hashchange", () => state && keep(state[1]));
  return { open, keep };
}

/** Marks one of a group's buttons as current, and makes it the group's only tab stop. */
function makeCurrent(buttons, current) {
  for (const each of buttons) {
    each.setAttribute("aria-current", each === current);
    each.tabIndex = each === current ? 0 : -1;
  }
}

/** Up, Down, Home and End move among an element's buttons and press the one they reach. */
function walkWithArrows(element) {
  element.addEventListener("keydown", (event) => {
    const buttons = [...element.querySelectorAll("button")];
    const at = buttons.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: buttons.length - 1 }[event.key];
    if (at < 0 || to === undefined) return;
    event.preventDefault();
    buttons[to]?.focus();
    buttons[to]?.click();
  });
  return element;
}

/** Previous and Next over `total` items. `onpage(first, end, at)` draws the page of item `at`. */
function pager(size, noun, onpage) {
  let first = 0;
  let total = 0;
  const status = el("span", { role: "status" });
  const step = (by) => {
    if (first + by >= 0 && first + by < total) show(first + by);
  };
  const previous = button("Previous", () => step(-size));
  const next = button("Next", () => step(size));

  function show(at) {
    first = at - (at % size);
    const end = Math.min(first + size, total);
    const range = end - first > 1 ? `${count(first + 1)}–${count(end)}` : count(end);
    fill(status, total > size && `${range} of `, plural(total, noun));
    // Not `disabled`, which would take the focus away from someone using the keyboard.
    previous.setAttribute("aria-disabled", first === 0);
    next.setAttribute("aria-disabled", end === total);
    previous.hidden = next.hidden = total <= size;
    onpage(first, end, at);
  }

  return {
    element: el("div", { class: "pager" }, status, previous, next),
    reset(items, at = 0) {
      total = items;
      show(at);
    },
  };
}
