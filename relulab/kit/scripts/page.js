// The browser's half of a lab. It sends the address and what the reader did, and shows the reply. It knows no maths.

import { addressInBar, writeAddress } from "./address.js";
import { listenToButtons } from "./buttons.js";
import { extensions } from "./extensions.js";
import { Fields } from "./fields.js";
import { Lifetime } from "./lifetime.js";
import { redraw } from "./morph.js";
import { Requests } from "./requests.js";
import { copyPython, download } from "./save.js";
import { keep, kept, remember, remembered } from "./storage.js";

const NARROW_PIXELS = 640;
const topicOf = (address) => new URLSearchParams(address).get("topic");

// `host.send(request, file)` reaches Python, whose reply goes to `receive`. `host.drawn(reply)` follows each redraw,
// and `host.keys` matches the keys of an address that are not the lab's.
export class LabPage {
  #address = "";
  #edition = ""; // of what is on screen
  #lastControl = null; // that had the focus, outside the dock
  #lifetime = new Lifetime();

  constructor(root, host) {
    const standing = () => ({ address: this.#address, narrow: innerWidth < NARROW_PIXELS });
    this.root = root;
    this.host = host;
    this.requests = new Requests(root, this.#lifetime, host.send, standing);
    this.fields = new Fields(root, this.#lifetime, (...change) => this.#report(...change));
    this.#listen();
    this.#open();
  }

  receive(reply, file) {
    const request = this.requests.answeredBy(reply);
    if (!request) return;
    const onlyCatchesUp = request.opening || (request.action === "tick" && this.#isAllOutdated());
    const isNewTopic = !onlyCatchesUp && topicOf(reply.address) !== topicOf(this.#address);
    this.#address = reply.address;
    // Long work goes on in Python while the page draws what there is so far.
    if (request.action === "tick" && reply.again === 0 && !this.requests.waiting.length) {
      this.#askUnlessBusy({ action: "tick" });
    }
    this.#draw(reply);
    this.#showAddress(isNewTopic || request.isStep);
    if (isNewTopic && !this.root.querySelector("#lesson") && this.root.getBoundingClientRect().top < 0) {
      this.root.scrollIntoView({ behavior: "instant" });
    }
    keep(reply.keep ?? {});
    remember("job", reply.job);
    if (request.action === "python") copyPython(this.root);
    if (reply.download) download(reply.download, file);
    this.host.drawn(reply);
    const detail = { request, reply };
    this.root.dispatchEvent(new CustomEvent("relulab-drawn", { detail, bubbles: true, composed: true }));
    this.#goOn(reply.again);
  }

  close() {
    this.#lifetime.end();
  }

  #ask = (request) => {
    this.requests.add({ edition: this.#edition, keeps_notices: this.fields.wasJustTyping, ...request });
  };

  #askUnlessBusy(request) {
    if (!this.requests.sent) this.#ask(request);
  }

  // As while another run opens.
  #isAllOutdated() {
    return !!this.root.querySelector("#page[data-unfinished]");
  }

  #listen() {
    const { root } = this;
    const { on } = this.#lifetime;
    const lab = { root, on, ask: this.#ask };
    listenToButtons(lab, () => this.fields.endDraft());
    on(root, "beforeinput", (event) => {
      // The box may hold a private message of the run that is gone.
      if (this.#isAllOutdated() && event.target.closest("#page")) event.preventDefault();
    });
    on(root, "focusin", ({ target }) => {
      if (!target.closest("#dock")) this.#lastControl = target;
    });
    on(window, "popstate", () => this.#open());
    on(window, "focus", () => this.#askUnlessBusy({})); // a run may have changed on disk meanwhile
    on(matchMedia(`(width < ${NARROW_PIXELS}px)`), "change", () => this.#ask({}));
    for (const setUp of extensions) setUp(lab);
  }

  #open() {
    this.fields.dropDraft(); // Back and Forward overrule what is being typed
    const address = addressInBar(this.host.keys);
    this.#ask({ address, opening: true, kept: kept(), was_doing: remembered("job") ?? "" });
  }

  #report(key, value, control) {
    if (key === "theme") keep({ theme: value });
    const changes = [[key, value]];
    const last = this.requests.waiting.at(-1);
    // Only the latest value of a drag matters.
    if (last?.control === key) last.changes = changes;
    else this.#ask({ control: key, changes, isStep: !!control.closest("[data-undoable]") });
  }

  #draw(reply) {
    const openTopics = () => [...this.root.querySelectorAll('#topics [aria-pressed="true"]')].reverse();
    redraw(this.root, reply.html, () => [this.#lastControl, ...openTopics()]);
    if (!this.#isAllOutdated()) this.#edition = reply.edition;
    this.fields.showValues(this.#address, (key) => this.requests.isAbout(key));
  }

  // A new place is one that Back undoes.
  #showAddress(isNewPlace) {
    if (this.requests.waiting.some((request) => request.opening)) return; // the bar already holds a newer one
    writeAddress(this.#address, this.host.keys, isNewPlace);
    this.#lifetime.later("address", 500, () => this.requests.sent || writeAddress(this.#address, this.host.keys));
  }

  // `again` is the milliseconds until Python wants to be asked for more, or null.
  #goOn(again) {
    const tick = () => this.#askUnlessBusy({ action: "tick" });
    this.#lifetime.cancel("tick");
    this.requests.sendNext();
    if (again) this.#lifetime.later("tick", again, tick);
    else if (again === 0) tick(); // with no timer, which a hidden tab would slow down
  }
}
