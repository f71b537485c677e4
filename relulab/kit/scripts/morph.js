// A redraw changes the page in place, so that the focus, a drag and scroll positions survive it.

import { Idiomorph } from "./idiomorph/idiomorph.js";

const CONTROLS = "button:not(.rl-save), input, select, textarea, summary";
const MANY_CHILDREN = 200; // idiomorph's time grows with the square of their number

export const focusedAround = (element) => element.getRootNode().activeElement;

function copyAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

// Such as the dots of a drawing, which nothing needs to find again.
const isCrowd = (old, fresh) =>
  fresh.childElementCount > MANY_CHILDREN &&
  ![old, fresh].some((each) => each.querySelector("[id]")) &&
  !old.contains(focusedAround(old));

// False where nothing is left for idiomorph to do.
function beforeNodeMorphed(old, fresh) {
  if (old.isEqualNode(fresh)) return false;
  if (old.nodeType !== Node.ELEMENT_NODE) return true;
  if (fresh.matches("input, textarea, option")) {
    // idiomorph would also set the value, which the reader may have changed since. fields.js knows when to.
    if (old.textContent !== fresh.textContent) old.textContent = fresh.textContent;
  } else if (isCrowd(old, fresh)) {
    old.replaceChildren(...fresh.childNodes);
  } else if (!(fresh.matches("[data-unfinished], [data-own]") && old.id === fresh.id)) {
    return true;
  }
  copyAttributes(old, fresh);
  return false;
}

const HOW = {
  morphStyle: "innerHTML",
  restoreFocus: false, // it cannot see into marimo's shadow root
  callbacks: {
    beforeNodeMorphed,
    beforeAttributeUpdated: (name, _, change) => !(name === "open" && change === "remove"), // the reader opens <details>
  },
};

// The focused control and the parts around it, from the inside out. Empty unless the keyboard is in use.
function aroundTheFocus(root) {
  const focused = focusedAround(root);
  const parts = [];
  if (!root.contains(focused) || !focused.matches(":focus-visible, [type=text], textarea")) return parts;
  for (let part = focused; part && !["page", "dock", "lesson"].includes(part.id); part = part.parentElement) {
    parts.push(part);
  }
  return parts;
}

// A button can vanish by its own doing. The keyboard then goes on from the nearest control that is left.
export function redraw(root, html, fallbacks) {
  const surroundings = aroundTheFocus(root);
  const id = surroundings[0]?.id;
  Idiomorph.morph(root, Object.assign(document.createElement("template"), { innerHTML: html }).content, HOW);
  if (!surroundings.length || root.contains(focusedAround(root))) return;
  const twin = id ? root.querySelector(`#${CSS.escape(id)}`) : surroundings[0];
  const nearby = surroundings.flatMap((part) => [...part.querySelectorAll(CONTROLS)]);
  const candidates = [twin, ...nearby, ...fallbacks(), ...root.querySelectorAll(CONTROLS)];
  candidates.find((control) => control?.isConnected && control.checkVisibility())?.focus();
}
