// Listeners and timers that end together, when a lab closes.

export class Lifetime {
  #ending = new AbortController();
  #timers = new Map();

  on = (target, type, listener) => target.addEventListener(type, listener, { signal: this.#ending.signal });

  // It takes the place of an earlier timer of this name.
  later(name, milliseconds, then) {
    this.cancel(name);
    this.#timers.set(name, setTimeout(then, milliseconds));
  }

  cancel(name) {
    clearTimeout(this.#timers.get(name));
  }

  end() {
    this.#ending.abort();
    this.#timers.forEach(clearTimeout);
  }
}
