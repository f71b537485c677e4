// The front page, which needs no Python.

import { themeAt } from "../../kit/scripts/address.js";
import { kept } from "../../kit/scripts/storage.js";
import { byId } from "./notices.js";
import { offerSavingAndLoading } from "./work.js";

// The first lesson that is not finished gets the button that stands out.
function showHowFarTheStudentIs() {
  const entries = kept();
  let hasNext = false;
  for (const card of document.querySelectorAll("[data-steps]")) {
    const steps = JSON.parse(card.dataset.steps); // for each, the keys under which it may be done
    const done = steps.filter((keys) => keys.some((key) => key in entries)).length;
    const isFinished = done === steps.length;
    card.toggleAttribute("data-finished", isFinished);
    card.querySelector(".site-button").classList.toggle("site-primary", !isFinished && !hasNext);
    hasNext ||= !isFinished;
    if (!done) continue;
    card.querySelector("[data-progress]").textContent = `${done} of ${steps.length} steps done`;
    card.querySelector(".site-button span").textContent = isFinished ? "Open again" : "Go on";
  }
}

export function openFrontPage() {
  byId("index").dataset.theme = themeAt(location.search);
  showHowFarTheStudentIs();
  offerSavingAndLoading(showHowFarTheStudentIs);
}
