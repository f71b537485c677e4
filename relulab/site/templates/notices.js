// What the site itself says: how far Python's start has come, and notices across the top of the page.

const PATIENCE = 45_000; // milliseconds without progress, before the report is offered
let impatience;

export const byId = (id) => document.getElementById(id);

export function showProgress(share, step, detail = "") {
  clearTimeout(impatience);
  if (!byId("loading")) return;
  byId("loading-bar").value = share;
  if (byId("loading-step").textContent !== step) byId("loading-step").textContent = step; // a screen reader says it
  byId("loading-detail").textContent = detail;
  byId("loading-slow").hidden = true;
  impatience = setTimeout(() => byId("loading-slow")?.removeAttribute("hidden"), PATIENCE);
}

// It takes the place of an earlier one. Its button closes it, and then calls `pressed`.
export function showNotice(text, label = "OK", pressed = () => {}) {
  byId("site-notice")?.remove();
  const notice = Object.assign(document.createElement("p"), {
    id: "site-notice",
    role: "alert",
    textContent: `${text} `,
  });
  const button = Object.assign(document.createElement("button"), { textContent: label });
  button.onclick = () => {
    notice.remove();
    pressed();
  };
  notice.append(button);
  document.body.append(notice);
  return notice;
}
