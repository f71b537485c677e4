// A homework sheet's answers live in the browser's storage, and its boxes only show them. So a reload loses no key
// that was pressed, and every tab hands in the same answers.

import { forEachLab } from "../../kit/scripts/extensions.js";
import { keep, kept, wasRefused } from "../../kit/scripts/storage.js";

function showKeptAnswers(root) {
  if (!root.querySelector("#sheet")) return;
  const stored = kept();
  for (const box of root.querySelectorAll("#sheet [data-kept]")) {
    const text = stored[box.dataset.kept] ?? "";
    if (box.value !== text) box.value = text;
  }
  for (const editor of root.querySelectorAll("#sheet rl-editor")) {
    const code = stored[`draft ${editor.dataset.name}`] ?? editor.dataset.stub;
    // A new editor begins with the draft that is kept.
    if (editor.isConnected && editor.value !== code) editor.replaceWith(editor.cloneNode(false));
  }
}

function sayIfNotKept(root) {
  const promise = root.querySelector("#sheet-keeping p");
  if (!promise || !wasRefused()) return;
  promise.className = "rl-error";
  promise.textContent =
    "This browser refuses to keep your answers. Download them before you leave or reload this page.";
}

forEachLab(({ root, on, ask }) => {
  const check = () => root.querySelector("#sheet") && ask({ action: "sheet-check" });
  on(root, "input", ({ target }) => target.dataset.kept && keep({ [target.dataset.kept]: target.value }));
  on(root, "change", ({ target }) => target.dataset.kept && check());
  on(root, "relulab-sending", ({ detail: request }) => {
    if (request.action?.startsWith("sheet-")) request.kept = kept();
  });
  on(root, "relulab-drawn", () => showKeptAnswers(root));
  for (const type of ["relulab-drawn", "keyup"]) on(root, type, () => sayIfNotKept(root));
  for (const type of ["storage", "pageshow"]) {
    // Another tab wrote something, or Back brought this page out of the browser's memory.
    on(window, type, () => {
      showKeptAnswers(root);
      check();
    });
  }
});
