// <rl-editor> is where a student writes an exercise. Its draft is kept at every key, so nothing can lose it.

let codeMirror; // a promise. It is fetched when the first exercise is met.

customElements.define("rl-editor", class extends HTMLElement {
  get value() {
    return this.editor.getValue();
  }

  async connectedCallback() {
    if (this.editor) return;
    const { name, stub } = this.dataset;
    const draft = () => kept()[`draft ${name}`] ?? stub;
    this.editor = { getValue: draft };
    try {
      await (codeMirror ??= relulab.load(plan.editor));
    } catch (error) {
      codeMirror = null;
      this.textContent = `${error.message} Reload the page to try again.`;
      return;
    }
    const press = (selector) => () => this.closest("#lesson").querySelector(selector).focus();
    const run = () => this.closest("#lesson").querySelector("[data-from]").click();
    this.editor = CodeMirror(this, {
      value: draft(),
      mode: "python",
      lineNumbers: true,
      lineWrapping: true,
      indentUnit: 4,
      viewportMargin: Infinity,
      screenReaderLabel: "Your code. Escape leaves the editor.",
      extraKeys: { Tab: "indentMore", "Shift-Tab": "indentLess", Esc: press("#lesson-go"), "Ctrl-Enter": run, "Cmd-Enter": run },
    });
    this.editor.setCursor(Infinity);
    this.editor.on("change", () => keep({ [`draft ${name}`]: this.value }));
    document.fonts.ready.then(() => this.editor.refresh());
    const help = Object.assign(document.createElement("p"), { className: "rl-small", textContent: "Ctrl+Enter runs it, and Esc leaves the editor. " });
    const again = { type: "button", className: "rl-button rl-link", textContent: "Start again", onclick: () => this.editor.setValue(stub) };
    help.append(Object.assign(document.createElement("button"), again));
    this.append(help);
  }
});
