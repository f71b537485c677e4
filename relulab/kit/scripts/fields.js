// The controls that hold a value. What Python drew is in their attributes, and what the reader did in their properties.

import { focusedAround } from "./morph.js";

const TYPING_PAUSE = 250; // milliseconds before a live box is tried
const ONE_GESTURE = 700; // milliseconds within which a click belongs with the typing that it ended

function valueIn(control, root) {
  const { key, steps, member } = control.dataset;
  if (member !== undefined) {
    return [...root.querySelectorAll(`[data-key="${key}"]:checked`)].map((box) => box.dataset.member).join(",");
  }
  if (control.type === "checkbox") return control.checked ? "yes" : "no";
  return steps ? steps.split(",")[control.value] : control.value;
}

function showValueInUse(control) {
  if (control.type === "checkbox") control.checked = control.defaultChecked;
  else if (control.options) control.selectedIndex = [...control.options].findIndex((option) => option.defaultSelected);
  else if (control.value !== control.defaultValue.replace(/\r\n?/g, "\n")) control.value = control.defaultValue;
}

export class Fields {
  #draft = null; // the box that the reader is typing in
  #draftEnded = -Infinity;

  // `changed(key, value, control)` hears of each value that the reader sets.
  constructor(root, lifetime, changed) {
    Object.assign(this, { root, lifetime, changed });
    lifetime.on(root, "input", ({ target }) => this.#onInput(target));
    lifetime.on(root, "keydown", (event) => this.#onKey(event));
    lifetime.on(root, "focusout", () => {
      if (!this.#draft || focusedAround(root) === this.#draft) return; // it was the window that lost the focus
      this.endDraft();
      this.#draftEnded = performance.now();
    });
  }

  // A notice about the typing must outlast the click that ended it.
  get wasJustTyping() {
    return performance.now() - this.#draftEnded < ONE_GESTURE;
  }

  endDraft() {
    const box = this.#draft;
    this.dropDraft();
    if (box) this.#report(box);
  }

  dropDraft() {
    this.#draft = null;
    this.lifetime.cancel("typing");
    this.#markDraft();
  }

  // After a redraw. A control keeps what the reader did to it while `isUnanswered(key)`.
  showValues(address, isUnanswered) {
    this.#markDraft();
    const inAddress = new URLSearchParams(address);
    for (const control of this.root.querySelectorAll("[data-key]")) {
      const { key, member } = control.dataset;
      if (control === this.#draft || isUnanswered(key)) continue;
      if (!control.closest("[data-unfinished]")) showValueInUse(control);
      // A greyed-out part is as it was drawn before. Its ticks are sent together, so they must follow the address.
      else if (member !== undefined) control.checked = (inAddress.get(key) ?? "").split(",").includes(member);
    }
  }

  #markDraft() {
    this.root.querySelector("[data-draft]")?.removeAttribute("data-draft");
    if (this.#draft?.type === "text" && !("live" in this.#draft.dataset)) this.#draft.dataset.draft = "";
  }

  #report(control) {
    this.lifetime.cancel("typing");
    this.changed(control.dataset.key, valueIn(control, this.root), control);
  }

  #onInput(control) {
    if (!control.dataset.key) return;
    if (control.type === "text" || control.type === "textarea") this.#draft = control;
    this.#markDraft();
    if (control.type !== "text") this.#report(control);
    else if ("live" in control.dataset) this.lifetime.later("typing", TYPING_PAUSE, () => this.#report(control));
  }

  #onKey(event) {
    if (!event.ctrlKey && !event.metaKey) event.stopPropagation(); // marimo's editor has shortcuts for bare keys
    const box = event.target;
    if (event.key === "Enter" && box.type === "text") this.endDraft();
    if (event.key === "Enter" && box.dataset.enter) this.root.querySelector(`#${box.dataset.enter}`)?.click();
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (direction && box.dataset.number && !Number.isNaN(Number(box.value))) {
      event.preventDefault();
      const [low, high, step] = JSON.parse(box.dataset.number);
      box.value = Number(Math.min(high, Math.max(low, Number(box.value) + direction * step)).toPrecision(12));
      this.#draft = box;
      this.endDraft();
    }
  }
}
