// The front page and the labs are one document. A link swaps what it shows, so Python need not start again.

const PATIENCE = 45_000; // milliseconds without progress, before the report is offered
const byId = (id) => document.getElementById(id);
let python = null; // a promise, once a lab has been asked for
let isRunning = false;
let shown = null; // the open page: its `name`, and for a lab its `lab`
let impatience;

// "" for the front page, a lab's name, or null for any other address.
function pageAt(address) {
  const path = address.split(/[?#]/)[0];
  const name = path.startsWith(relulab.root) && path.slice(relulab.root.length).replace(/\/?(index(\.html)?)?$/, "");
  return name === "" || Object.hasOwn(plan.titles, name) ? name : null;
}

function showProgress(share, step, detail = "") {
  clearTimeout(impatience);
  if (!byId("loading")) return;
  byId("loading-bar").value = share;
  if (byId("loading-step").textContent !== step) byId("loading-step").textContent = step; // a screen reader says it
  byId("loading-detail").textContent = detail;
  byId("loading-slow").hidden = true;
  impatience = setTimeout(() => byId("loading-slow")?.removeAttribute("hidden"), PATIENCE);
}

function showNotice(text) {
  byId("site-notice")?.remove();
  const notice = Object.assign(document.createElement("p"), { id: "site-notice", role: "alert", textContent: `${text} ` });
  notice.append(Object.assign(document.createElement("button"), { textContent: "OK", onclick: () => notice.remove() }));
  document.body.append(notice);
}

function runningPython() {
  python ??= startPython({ progress: showProgress, notice: showNotice });
  python.then(() => (isRunning = true), () => {});
  return python;
}

function showFailure(error) {
  if (!isRunning) python = null; // so that the next link tries again
  if (byId("failure")) relulab.fail(error.message);
  else showNotice(`${error.message} Reload the page to go on.`);
}

async function openLab(page) {
  if (byId("loading")) {
    const theme = new URLSearchParams(location.search).get("theme");
    if (["light", "dark"].includes(theme)) byId("before").dataset.theme = theme;
    byId("loading").hidden = false;
    byId("loading-link").hidden = !location.search && !location.hash;
    byId("loading-plain").hidden = !byId("loading-link").hidden;
  }
  await runningPython();
  if (shown !== page) return;
  const root = Object.assign(document.createElement("main"), { id: "lab" });
  page.lab = showLab(root, {
    keys: new RegExp(plan.hostKeys),
    async send(request, file) {
      const answer = await (await runningPython()).ask(page.name, request, file).catch(showFailure);
      if (answer && shown === page) page.lab.receive(answer.reply, answer.file);
    },
    drawn() {
      if (root.isConnected) return;
      clearTimeout(impatience);
      byId("view").replaceChildren(root);
      byId("view").inert = false;
      document.title = plan.titles[page.name];
      scrollTo(0, 0);
    },
  });
}

async function fetchView(page) {
  const answer = await fetch(`${relulab.root}${page.name && `${page.name}/`}index.html`, { cache: "no-cache" }).catch(() => null);
  if (!answer?.ok) return location.reload(); // the browser then says what is wrong
  const other = Document.parseHTMLUnsafe(await answer.text());
  if (shown !== page) return;
  byId("view").replaceWith(other.getElementById("view"));
  document.title = other.title;
  (byId(location.hash.slice(1)) ?? document.body).scrollIntoView();
}

async function followAddress() {
  const name = pageAt(location.href);
  if (shown?.name === name) return; // an open lab follows its own address
  const isFirst = !shown;
  shown?.lab?.close();
  const page = (shown = { name });
  byId("view").inert = !isFirst;
  if (!isFirst && !(name && isRunning)) await fetchView(page);
  if (shown !== page) return;
  if (name) await openLab(page).catch(showFailure);
  else showHowFarTheStudentIs();
}

function showHowFarTheStudentIs() {
  for (const card of document.querySelectorAll("[data-lesson]")) {
    const done = Object.keys(kept()).filter((name) => name.startsWith(`done ${card.dataset.lesson} `)).length;
    if (!done) continue;
    card.querySelector("[data-progress]").textContent = `${done} of ${card.dataset.steps} steps done`;
    card.querySelector(".site-button span").textContent = done < card.dataset.steps ? "Go on" : "Open again";
  }
}

// A student's endless loop can be ended only by ending Python. Their draft is kept by the editor.
async function stopPython({ target }) {
  if (!target.matches("[data-stop]") || !isRunning) return;
  shown.lab.close();
  isRunning = false;
  (await python).stop();
  python = null;
  byId("view").inert = true;
  showNotice("Stopped. Your code is kept, and Python is starting again.");
  await openLab(shown).catch(showFailure);
  byId("site-notice")?.remove();
}

function followLink(event) {
  const link = event.target.closest("a[href]:not([target], [download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || !Document.parseHTMLUnsafe) return;
  const name = pageAt(link.href);
  if (name === null || (name === shown.name && !shown.lab)) return; // such as a heading of the front page, or "Try again"
  event.preventDefault();
  history.pushState(null, "", link.href);
  dispatchEvent(new Event("popstate"));
}

function begin() {
  const style = document.querySelector("style");
  if (style.textContent !== plan.style) style.textContent = plan.style; // the page is from before a rebuild
  for (const [family, weight, address] of plan.fonts) {
    document.fonts.add(new FontFace(family, `url("${relulab.root}${address}")`, { weight, display: "swap" }));
  }
  addEventListener("popstate", followAddress);
  addEventListener("click", followLink);
  addEventListener("click", stopPython);
  followAddress();
}

if (pageAt(location.href)) runningPython(); // before the preview is laid out
if (document.readyState === "loading") addEventListener("DOMContentLoaded", begin);
else begin();
