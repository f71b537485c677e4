// The controls that hold no value: buttons, uploads, and drawings that can be clicked.

import { saveFigure } from "./save.js";

function requestFor(button, event, root) {
  const { set, action, value, from, pick } = button.dataset;
  if (set) return { changes: JSON.parse(set), isStep: true };
  if (action) return { action, value: from ? root.querySelector(`[id="${from}"]`).value : value };
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(button.getScreenCTM().inverse());
  return { action: pick, value: `${x},${y}` };
}

// `endDraft()` sends what was being typed, which a button must find in place.
export function listenToButtons({ root, on, ask }, endDraft) {
  on(root, "click", (event) => {
    const button = event.target.closest("[data-set], [data-action], [data-pick], .rl-save");
    if (!button) return;
    endDraft();
    if (button.matches(".rl-save"))
      saveFigure(button.closest("figure"), getComputedStyle(root.firstChild).backgroundColor);
    else ask(requestFor(button, event, root));
  });
  // A button inside a drawing cannot be a <button>, which would answer these keys by itself.
  on(root, "keydown", (event) => {
    if (!["Enter", " "].includes(event.key) || !event.target.matches("svg :is([data-set], [data-action])")) return;
    event.preventDefault();
    event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  });
  on(root, "change", async ({ target }) => {
    const file = target.dataset.upload && target.files[0];
    if (!file) return;
    // One byte past the limit is enough for Python to refuse it.
    const content = await file.slice(0, Number(target.dataset.most) + 1).arrayBuffer();
    ask({ action: target.dataset.upload, value: file.name, file: content });
    target.value = "";
  });
}
