// The browser's half of a lab. It sends the address and what the reader did, and shows the reply. It knows no maths.

const HOST_KEYS = /^(access_token|file|session_id|kiosk|view-as|show-code|include-code|show-chrome|utm_.*|fbclid|gclid)$/;
const NARROW_PIXELS = 640;
const TYPING_PAUSE = 450; // milliseconds before a half-typed line is tried
const LOST_AFTER = 45_000; // milliseconds before an unanswered request is sent again

function addressInBar() {
  const ours = [...new URLSearchParams(location.search)].filter(([name]) => !HOST_KEYS.test(name));
  if (location.hash.length > 1) ours.unshift(["topic", location.hash.slice(1)]); // such as #census
  return new URLSearchParams(ours).toString();
}

function writeAddress(address, isNewPlace) {
  const hosts = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => HOST_KEYS.test(name)));
  const query = [address, hosts.toString()].filter(Boolean).join("&");
  if (location.search.slice(1) === query && !location.hash) return;
  try {
    history[isNewPlace ? "pushState" : "replaceState"](history.state, "", location.pathname + (query && `?${query}`));
  } catch {
    // Browsers refuse very frequent changes. The address is written again once things are quiet.
  }
}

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

function followTheme(theme) {
  const isDark = theme === "system" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
  const [wanted, other] = isDark ? ["dark", "light"] : ["light", "dark"];
  if (document.body.dataset.theme === wanted) return;
  document.body.classList.remove(other, `${other}-theme`);
  document.body.classList.add(wanted, `${wanted}-theme`);
  document.body.dataset.theme = wanted;
}

function render({ model, el }) {
  const sheet = (text) => Object.assign(document.createElement("style"), { textContent: text });
  const root = document.createElement("div");
  const hostSheet = sheet(model.get("host_style"));
  el.append(sheet(model.get("style")), root);
  document.head.append(hostSheet);

  let address = "";
  let sent = null; // the one request that awaits its reply
  let draft = null; // the box that the reader is typing in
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
    model.send(sent, undefined, file ? [file] : []);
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
    waiting.push(request);
    sendNext();
  }

  function report(control) {
    clearTimeout(timers.typing);
    const change = [control.dataset.key, valueOf(control, root)];
    const last = waiting.at(-1);
    if (last?.control === change[0]) last.changes = [change]; // only the latest value of a drag matters
    else ask({ control: change[0], changes: [change], isStep: !!control.closest("[data-undoable]") });
  }

  function showValues() {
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

  function receive(reply, buffers) {
    if (reply.id !== sent?.id) return; // another tab of the same editor asked for this
    const topicOf = (query) => new URLSearchParams(query).get("topic");
    const onlyCatchesUp = sent.opening || (sent.action === "tick" && isAllOutdated());
    const isNewTopic = !onlyCatchesUp && topicOf(reply.address) !== topicOf(address);
    const isNewPlace = isNewTopic || sent.isStep; // what Back undoes
    [sent, address] = [null, reply.address];
    clearTimeout(timers.busy);
    clearTimeout(timers.lost);
    root.removeAttribute("aria-busy");
    if (reply.again === null) delete root.dataset.waiting;
    morphChildren(root, Object.assign(document.createElement("template"), { innerHTML: reply.html }).content);
    showValues();
    followTheme(root.firstChild.dataset.theme);
    if (!waiting.some((request) => request.opening)) {
      writeAddress(address, isNewPlace);
      later("address", 500, () => sent || writeAddress(address, false));
    }
    if (isNewTopic && root.getBoundingClientRect().top < 0) root.scrollIntoView({ behavior: "instant" });
    if (reply.download) download(reply.download, buffers[0]);
    clearTimeout(timers.tick);
    if (reply.again !== null) later("tick", reply.again, () => sent || ask({ action: "tick" }));
    dispatchEvent(new Event("relulab-drawn"));
    sendNext();
  }

  const stop = new AbortController();
  const on = (target, type, listener) => target.addEventListener(type, listener, { signal: stop.signal });
  const open = () => {
    draft = null; // Back and Forward overrule what is being typed
    clearTimeout(timers.typing);
    ask({ address: addressInBar(), opening: true });
  };
  const endDraft = () => {
    const box = draft;
    draft = null;
    if (box) report(box);
  };

  on(root, "beforeinput", (event) => {
    if (isAllOutdated()) event.preventDefault(); // the box may hold a private message of the run that is gone
  });
  on(root, "input", ({ target }) => {
    if (!target.dataset.key) return;
    if (target.type === "text" || target.type === "textarea") draft = target;
    if (target.type === "text") later("typing", TYPING_PAUSE, () => report(target));
    else report(target);
  });
  on(root, "focusout", endDraft);
  on(root, "keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey) event.stopPropagation(); // the editor has shortcuts for bare keys
    const box = event.target;
    if (event.key === "Enter" && box.type === "text") endDraft();
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (direction && box.dataset.number && !Number.isNaN(Number(box.value))) {
      event.preventDefault();
      const [low, high, step] = JSON.parse(box.dataset.number);
      box.value = Number(Math.min(high, Math.max(low, Number(box.value) + direction * step)).toPrecision(12));
      draft = null;
      report(box);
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
    const { set, action, value, pick } = target.dataset;
    if (set) ask({ changes: JSON.parse(set), isStep: true });
    else if (action) ask({ action, value });
    else if (pick) {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(target.getScreenCTM().inverse());
      ask({ action: pick, value: `${x},${y}` });
    } else saveFigure(target.closest("figure"), getComputedStyle(root.firstChild).backgroundColor);
  });
  on(window, "popstate", open);
  on(window, "focus", () => sent || ask({})); // a run may have changed on disk meanwhile
  on(matchMedia(`(width < ${NARROW_PIXELS}px)`), "change", () => ask({}));
  on(matchMedia("(prefers-color-scheme: dark)"), "change", () => followTheme(root.firstChild.dataset.theme));
  model.on("msg:custom", receive);
  open();

  return () => {
    stop.abort();
    model.off("msg:custom", receive);
    Object.values(timers).forEach(clearTimeout);
    hostSheet.remove();
    el.replaceChildren();
  };
}

export default { render };
