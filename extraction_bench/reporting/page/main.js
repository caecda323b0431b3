// Starts the parts that this page has.

const PARTS = { "error-browser": errorBrowser, "two-runs": twoRuns, "paper-sheet": workingPaper, "sign-offs": signOffs };
for (const [id, start] of Object.entries(PARTS)) {
  const root = document.getElementById(id);
  if (root) start(root);
}
for (const root of document.querySelectorAll("[id^=check-]")) errorBrowser(root, `data-${root.id}`);

document.querySelectorAll(".table").forEach(saysIfCut);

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
