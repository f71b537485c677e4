// The browser's half of a lab. It sends the address and what the reader did, and shows the reply. It knows no maths.

const NARROW_PIXELS = 640;
const TYPING_PAUSE = 250; // milliseconds before a live box is tried
const ONE_GESTURE = 700; // milliseconds within which a click belongs with the typing that it ended
const LOST_AFTER = 45_000; // milliseconds before an unanswered request is sent again

function valueOf(control, root) {
  const { key, steps, member } = control.dataset;
  if (member !== undefined) {
    return [...root.querySelectorAll(`[data-key="${key}"]:checked`)].map((box) => box.dataset.member).join(",");
  }
  if (control.type === "checkbox") return control.checked ? "yes" : "no";
  return steps ? steps.split(",")[control.value] : control.value;
}

// What Python drew is in a control's attributes. What the reader did to it is in its properties.
function showValueInUse(control) {
  if (control.type === "checkbox") control.checked = control.defaultChecked;
  else if (control.options) control.selectedIndex = [...control.options].findIndex((option) => option.defaultSelected);
  else if (control.value !== control.defaultValue.replace(/\r\n?/g, "\n")) control.value = control.defaultValue;
}

// `host.send(request, file)` reaches Python, whose reply goes to the `receive` that this returns.
function showLab(root, host) {
  let address = "";
  let sent = null; // the one request that awaits its reply
  let draft = null; // the box that the reader is typing in
  let draftEnded = -Infinity;
  let edition = ""; // of what is on screen
  let lastControl = null; // that had the focus, outside the dock
  const waiting = [];
  const timers = {};
  const later = (name, milliseconds, then) => {
    clearTimeout(timers[name]);
    timers[name] = setTimeout(then, milliseconds);
  };
  const isNarrow = () => innerWidth < NARROW_PIXELS;
  const isAllOutdated = () => !!root.querySelector("#page[data-unfinished]"); // as while another run opens

  function sendNext() {
    if (sent || !waiting.length) return;
    const { file, ...request } = waiting.shift();
    sent = { address, narrow: isNarrow(), ...request, id: Math.random().toString(36) };
    host.send(sent, file);
    root.dataset.waiting = "";
    later("lost", LOST_AFTER, () => {
      // Choices can safely be sent twice. An action cannot, so the reader must press its button again.
      waiting.unshift({ ...request, action: "" });
      sent = null;
      sendNext();
    });
    later("busy", 300, () => root.setAttribute("aria-busy", "true"));
  }

  function ask(request) {
    waiting.push({ edition, keeps_notices: performance.now() - draftEnded < ONE_GESTURE, ...request });
    sendNext();
  }

  function markDraft() {
    root.querySelector("[data-draft]")?.removeAttribute("data-draft");
    if (draft?.type === "text" && !("live" in draft.dataset)) draft.dataset.draft = "";
  }

  function report(control) {
    clearTimeout(timers.typing);
    const change = [control.dataset.key, valueOf(control, root)];
    const last = waiting.at(-1);
    if (last?.control === change[0]) last.changes = [change]; // only the latest value of a drag matters
    else ask({ control: change[0], changes: [change], isStep: !!control.closest("[data-undoable]") });
  }

  function showValues() {
    markDraft();
    const unsent = new Set([sent, ...waiting].map((request) => request?.control));
    const inAddress = new URLSearchParams(address);
    for (const control of root.querySelectorAll("[data-key]")) {
      const { key, member } = control.dataset;
      if (control === draft || unsent.has(key)) continue;
      if (!control.closest("[data-unfinished]")) showValueInUse(control);
      // A greyed-out part is as it was drawn before. Its ticks are sent together, so they must follow the address.
      else if (member !== undefined) control.checked = (inAddress.get(key) ?? "").split(",").includes(member);
    }
  }

  function receive(reply, file) {
    if (reply.id !== sent?.id) return; // another tab of the same editor asked for this
    const topicOf = (query) => new URLSearchParams(query).get("topic");
    const onlyCatchesUp = sent.opening || (sent.action === "tick" && isAllOutdated());
    const isNewTopic = !onlyCatchesUp && topicOf(reply.address) !== topicOf(address);
    const isNewPlace = isNewTopic || sent.isStep; // what Back undoes
    const wantsCopy = sent.action === "python";
    const stepBefore = sent.opening ? null : (root.querySelector("#lesson h2")?.id ?? "");
    [sent, address] = [null, reply.address];
    clearTimeout(timers.busy);
    clearTimeout(timers.lost);
    root.removeAttribute("aria-busy");
    if (reply.again === null) delete root.dataset.waiting;
    const fresh = Object.assign(document.createElement("template"), { innerHTML: reply.html }).content;
    morphKeepingFocus(root, fresh, () => [lastControl, ...[...root.querySelectorAll('#topics [aria-pressed="true"]')].reverse()]);
    if (!isAllOutdated()) edition = reply.edition;
    showValues();
    keep(reply.keep ?? {});
    const step = root.querySelector("#lesson h2[id]");
    if (step && stepBefore !== null && step.id !== stepBefore) step.focus(); // the keyboard goes on from its top
    if (wantsCopy) copyPython(root);
    if (!waiting.some((request) => request.opening)) {
      writeAddress(address, host.keys, isNewPlace);
      later("address", 500, () => sent || writeAddress(address, host.keys, false));
    }
    if (isNewTopic && !step && root.getBoundingClientRect().top < 0) root.scrollIntoView({ behavior: "instant" });
    if (reply.download) download(reply.download, file);
    clearTimeout(timers.tick);
    if (reply.again) later("tick", reply.again, () => sent || ask({ action: "tick" }));
    remember("job", reply.job);
    host.drawn(reply);
    dispatchEvent(new Event("relulab-drawn")); // by which the tests and the benchmarks see a first answer
    sendNext();
    if (reply.again === 0 && !sent) ask({ action: "tick" }); // with no timer, which a hidden tab would slow down
  }

  const stop = new AbortController();
  const on = (target, type, listener) => target.addEventListener(type, listener, { signal: stop.signal });
  const open = () => {
    draft = null; // Back and Forward overrule what is being typed
    clearTimeout(timers.typing);
    ask({ address: addressInBar(host.keys), opening: true, kept: kept(), was_doing: remembered("job") ?? "" });
  };
  const endDraft = () => {
    const box = draft;
    draft = null;
    markDraft();
    if (box) report(box);
  };

  on(root, "beforeinput", (event) => {
    if (isAllOutdated() && event.target.closest("#page")) event.preventDefault(); // the box may hold a private message of the run that is gone
  });
  on(root, "input", ({ target }) => {
    if (!target.dataset.key) return;
    if (target.type === "text" || target.type === "textarea") draft = target;
    markDraft();
    if (target.type !== "text") report(target);
    else if ("live" in target.dataset) later("typing", TYPING_PAUSE, () => report(target));
  });
  on(root, "focusin", ({ target }) => {
    if (!target.closest("#dock")) lastControl = target;
  });
  on(root, "focusout", () => {
    if (!draft || root.getRootNode().activeElement === draft) return; // it was the window that lost the focus
    endDraft();
    draftEnded = performance.now(); // a notice about the typing must outlast the click that ended it
  });
  on(root, "keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey) event.stopPropagation(); // the editor has shortcuts for bare keys
    const box = event.target;
    if (event.key === "Enter" && box.type === "text") endDraft();
    if (event.key === "Enter" && box.dataset.enter) root.querySelector(`#${box.dataset.enter}`)?.click();
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (direction && box.dataset.number && !Number.isNaN(Number(box.value))) {
      event.preventDefault();
      const [low, high, step] = JSON.parse(box.dataset.number);
      box.value = Number(Math.min(high, Math.max(low, Number(box.value) + direction * step)).toPrecision(12));
      draft = box;
      endDraft();
    }
  });
  on(root, "change", async ({ target }) => {
    const file = target.dataset.upload && target.files[0];
    if (!file) return;
    // One byte past the limit is enough for Python to refuse it.
    const content = await file.slice(0, Number(target.dataset.most) + 1).arrayBuffer();
    ask({ action: target.dataset.upload, value: file.name, file: content });
    target.value = "";
  });
  on(root, "click", (event) => {
    const target = event.target.closest("[data-set], [data-action], [data-pick], .rl-save");
    if (!target) return;
    endDraft();
    const { set, action, value, from, pick } = target.dataset;
    if (set) ask({ changes: JSON.parse(set), isStep: true });
    else if (action) ask({ action, value: from ? root.querySelector(`[id="${from}"]`).value : value });
    else if (pick) {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(target.getScreenCTM().inverse());
      ask({ action: pick, value: `${x},${y}` });
    } else saveFigure(target.closest("figure"), getComputedStyle(root.firstChild).backgroundColor);
  });
  on(window, "popstate", open);
  on(window, "focus", () => sent || ask({})); // a run may have changed on disk meanwhile
  on(matchMedia(`(width < ${NARROW_PIXELS}px)`), "change", () => ask({}));
  open();

  function close() {
    stop.abort();
    Object.values(timers).forEach(clearTimeout);
  }
  return { receive, close };
}
