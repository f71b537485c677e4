// What the page asks of Python: one request at a time, while the others wait in order.

const LOST_AFTER = 45_000; // milliseconds before an unanswered request is sent again
const BUSY_AFTER = 300; // milliseconds before the page looks busy

export class Requests {
  sent = null; // the one that awaits its reply
  waiting = [];

  // `standing()` gives what every request says of the page, as that is when it is sent.
  constructor(root, lifetime, send, standing) {
    Object.assign(this, { root, lifetime, send, standing });
  }

  add(request) {
    this.waiting.push(request);
    this.sendNext();
  }

  sendNext() {
    if (this.sent || !this.waiting.length) return;
    const { file, ...request } = this.waiting.shift();
    this.sent = { ...this.standing(), ...request, id: Math.random().toString(36) };
    this.root.dispatchEvent(new CustomEvent("relulab-sending", { detail: this.sent }));
    this.send(this.sent, file);
    this.root.dataset.waiting = "";
    this.lifetime.later("busy", BUSY_AFTER, () => this.root.setAttribute("aria-busy", "true"));
    this.lifetime.later("lost", LOST_AFTER, () => {
      // Choices can safely be sent twice. An action cannot, so the reader must press its button again.
      this.waiting.unshift({ ...request, action: "" });
      this.sent = null;
      this.sendNext();
    });
  }

  // The request that this reply answers, or null if another tab of the same editor asked for it.
  answeredBy(reply) {
    const request = this.sent;
    if (reply.id !== request?.id) return null;
    this.sent = null;
    this.lifetime.cancel("busy");
    this.lifetime.cancel("lost");
    this.root.removeAttribute("aria-busy");
    if (reply.again === null) delete this.root.dataset.waiting;
    return request;
  }

  // Whether Python has yet to answer a change of this control.
  isAbout(key) {
    return [this.sent, ...this.waiting].some((request) => request?.control === key);
  }
}
