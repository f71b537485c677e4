// Change a tree into another in place, so that the focus, a drag and scroll positions survive a redraw.

const alike = (one, other) => one.nodeName === other.nodeName && one.id === other.id;

function morphChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const wantedIds = new Set(wanted.map((node) => node.id));
  for (const node of [...old.children]) if (node.id && !wantedIds.has(node.id)) node.remove();
  let at = old.firstChild;
  for (const node of wanted) {
    while (at && !at.id && !alike(at, node)) {
      const next = at.nextSibling;
      if (node.id && ![...old.children].some((child) => alike(child, node))) break; // a new part: keep the rest
      at.remove();
      at = next;
    }
    if (at && alike(at, node)) {
      morph(at, node);
      at = at.nextSibling;
    } else {
      old.insertBefore(node, at);
    }
  }
  while (at) {
    const next = at.nextSibling;
    at.remove();
    at = next;
  }
}

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name); // the reader opens <details>
  }
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (!fresh.matches("[data-unfinished], [data-own]")) morphChildren(old, fresh);
}

const CONTROLS = "button:not(.rl-save), input, select, textarea, summary";

// A button can vanish by its own doing. The keyboard then goes on from the nearest control that is left.
function morphKeepingFocus(root, fresh, fallbacks) {
  const focused = () => root.getRootNode().activeElement;
  const surroundings = [];
  if (root.contains(focused()) && focused().matches(":focus-visible")) {
    for (let part = focused(); part && !["page", "dock", "lesson"].includes(part.id); part = part.parentElement) surroundings.push(part);
  }
  morphChildren(root, fresh);
  if (!surroundings.length || root.contains(focused())) return;
  const twin = surroundings[0].id && root.querySelector(`#${CSS.escape(surroundings[0].id)}`);
  const nearby = surroundings.flatMap((part) => [...part.querySelectorAll(CONTROLS)]);
  const anywhere = root.querySelectorAll(CONTROLS);
  [twin, ...nearby, ...fallbacks(), ...anywhere].find((control) => control?.isConnected && control.checkVisibility())?.focus();
}
