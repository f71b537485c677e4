// The front page and the labs are one document. A link swaps what it shows, so Python need not start again.

import { themeAt } from "../../kit/scripts/address.js";
import { LabPage } from "../../kit/scripts/page.js";
import { openFrontPage } from "./front.js";
import { byId, showNotice } from "./notices.js";
import { askPython, endPython, endPythonIfStuck, isRunning, runningPython } from "./running.js";

const SILENCE = 20_000; // milliseconds without an answer, before the reader is offered a way to stop Python
const { relulab } = window; // from start.js
const { plan } = relulab; // from the builder
let shown = null; // the open page: its `name`, and for a lab its `lab`

// "" for the front page, a lab's name, or null for any other address.
function pageAt(address) {
  const path = address.split(/[?#]/)[0];
  const name = path.startsWith(relulab.root) && path.slice(relulab.root.length).replace(/\/?(index(\.html)?)?$/, "");
  return name === "" || Object.hasOwn(plan.titles, name) ? name : null;
}

function showFailure(error) {
  if (byId("failure")) relulab.fail(error.message);
  else showNotice(`${error.message} Reload the page to go on.`);
}

async function passOn(page, request, file) {
  let offer;
  const offerToStop = () => {
    if (shown === page)
      offer = showNotice("Python has been busy for a long time. You can wait, or", "stop it", stopPython);
  };
  const silence = setTimeout(offerToStop, SILENCE);
  const answer = await askPython(page.name, request, file).catch(showFailure);
  clearTimeout(silence);
  offer?.remove();
  if (answer && shown === page) page.lab.receive(answer.reply, answer.file);
}

async function openLab(page) {
  if (byId("loading")) {
    byId("before").dataset.theme = themeAt(location.search);
    byId("loading").hidden = false;
    byId("loading-link").hidden = !location.search && !location.hash;
    byId("loading-plain").hidden = !byId("loading-link").hidden;
  }
  await runningPython();
  if (shown !== page) return;
  const root = Object.assign(document.createElement("main"), { id: "lab" });
  page.lab = new LabPage(root, {
    keys: new RegExp(plan.hostKeys),
    send: (request, file) => passOn(page, request, file),
    drawn() {
      if (root.isConnected) return;
      byId("view").replaceChildren(root);
      byId("view").inert = false;
      document.title = plan.titles[page.name];
      scrollTo(0, 0);
    },
  });
}

async function fetchView(page) {
  const address = `${relulab.root}${page.name && `${page.name}/`}index.html`;
  const answer = await fetch(address, { cache: "no-cache" }).catch(() => null);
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
  const page = { name };
  shown?.lab?.close();
  shown = page;
  byId("view").inert = !isFirst;
  byId("site-notice")?.remove();
  const freeing = endPythonIfStuck();
  if (name) await freeing;
  if (!isFirst && !(name && isRunning())) await fetchView(page);
  if (shown !== page) return;
  if (name) await openLab(page).catch(showFailure);
  else openFrontPage();
}

// The student's draft is kept by the editor.
async function stopPython() {
  if (!isRunning()) return;
  shown.lab.close();
  shown = { name: shown.name };
  endPython();
  byId("view").inert = true;
  const notice = showNotice("Stopped. Your code is kept, and Python is starting again.");
  await openLab(shown).catch(showFailure);
  notice.remove();
  dispatchEvent(new Event("relulab-stopped"));
}

function followLink(event) {
  const link = event.target.closest("a[href]:not([target], [download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || !Document.parseHTMLUnsafe) return;
  const name = pageAt(link.href);
  if (name === null || (name === shown.name && !shown.lab)) return; // such as a heading of the front page, or "Try again"
  event.preventDefault();
  const next = new URL(link.href);
  const theme = new URLSearchParams(location.search).get("theme"); // perhaps from a link, and so not kept
  if (theme && !next.searchParams.has("theme")) next.searchParams.set("theme", theme);
  history.pushState(null, "", next);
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
  addEventListener("click", ({ target }) => target.matches("[data-stop]") && stopPython());
  followAddress();
}

if (pageAt(location.href)) runningPython(); // before the preview is laid out
if (document.readyState === "loading") addEventListener("DOMContentLoaded", begin);
else begin();
