// <rl-editor> is where a student writes an exercise, on the site. Its draft is kept at every key, so nothing can lose it.

import { keep, kept } from "../../kit/scripts/storage.js";

let codeMirror; // a promise. It is fetched when the first exercise is met.

class Editor extends HTMLElement {
  get value() {
    return this.editor.getValue();
  }

  // It may be asked before CodeMirror has come.
  focus() {
    this.wantsFocus = !this.editor?.focus;
    this.editor?.focus?.();
  }

  async connectedCallback() {
    if (this.editor) return;
    const { name, stub } = this.dataset;
    const draft = () => kept()[`draft ${name}`] ?? stub;
    this.editor = { getValue: draft };
    try {
      codeMirror ??= window.relulab.load(window.relulab.plan.editor);
      await codeMirror;
    } catch (error) {
      codeMirror = null;
      this.textContent = `${error.message} Reload the page to try again.`;
      return;
    }
    const nearby = (selector) => this.closest("[data-question], #lesson").querySelector(selector);
    const leave = () => (nearby("#lesson-go") ?? nearby("[data-from]")).focus();
    const run = () => nearby("[data-from]").click();
    this.editor = window.CodeMirror(this, {
      value: draft(),
      mode: "python",
      lineNumbers: true,
      lineWrapping: true,
      indentUnit: 4,
      viewportMargin: Infinity,
      screenReaderLabel: "Your code. Escape leaves the editor.",
      extraKeys: { Tab: "indentMore", "Shift-Tab": "indentLess", Esc: leave, "Ctrl-Enter": run, "Cmd-Enter": run },
    });
    this.editor.setCursor(Infinity, 0, { scroll: false });
    if (this.wantsFocus) this.focus();
    this.editor.on("change", () => keep({ [`draft ${name}`]: this.value }));
    document.fonts.ready.then(() => this.editor.refresh());
    const help = Object.assign(document.createElement("p"), {
      className: "rl-small",
      textContent: "Ctrl+Enter runs it, and Esc leaves the editor. ",
    });
    const again = {
      type: "button",
      className: "rl-button rl-link",
      textContent: "Start again",
      onclick: () => this.editor.setValue(stub),
    };
    help.append(Object.assign(document.createElement("button"), again));
    this.append(help);
  }
}

if (!customElements.get("rl-editor")) customElements.define("rl-editor", Editor); // marimo can load this script twice
