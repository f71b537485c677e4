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
  if (!fresh.hasAttribute("data-unfinished")) morphChildren(old, fresh);
}
