// The front page, which needs no Python.

import { kept } from "../../kit/scripts/storage.js";

export function showHowFarTheStudentIs() {
  const names = Object.keys(kept());
  for (const card of document.querySelectorAll("[data-lesson]")) {
    const done = names.filter((name) => name.startsWith(`done ${card.dataset.lesson} `)).length;
    if (!done) continue;
    card.querySelector("[data-progress]").textContent = `${done} of ${card.dataset.steps} steps done`;
    card.querySelector(".site-button span").textContent = done < card.dataset.steps ? "Go on" : "Open again";
  }
}
