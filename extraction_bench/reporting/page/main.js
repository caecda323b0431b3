// Starts the parts that this page has.

const PARTS = { "error-browser": errorBrowser, "two-runs": twoRuns, "paper-sheet": workingPaper, "sign-offs": signOffs };
for (const [id, start] of Object.entries(PARTS)) {
  const root = document.getElementById(id);
  if (root) start(root);
}
for (const root of document.querySelectorAll("[id^=check-]")) errorBrowser(root, `data-${root.id}`);

// A phone shows no scroll bar, so a table that is cut off says so.
const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.classList.toggle("scrolls", target.scrollWidth > target.clientWidth + 1);
});
for (const wide of document.querySelectorAll(".table, .chart")) widths.observe(wide);

// A link to a folded section opens it, and so does printing.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", () => document.querySelector(link.hash).closest("details")?.toggleAttribute("open", true));
}
let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = [...document.querySelectorAll("details:not([open])")];
  for (const each of openedToPrint) each.open = true;
});
addEventListener("afterprint", () => {
  for (const each of openedToPrint) each.open = false;
});
