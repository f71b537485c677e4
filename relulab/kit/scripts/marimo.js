// A lab inside marimo's page.

import { LabPage } from "./page.js";
import { remember, remembered } from "./storage.js";

// Milliseconds of quiet before the reader's own cells follow. A key has to wait for them, so slow typing is no pause.
const READER_PAUSE = 750;
const SUSPICIOUS = 2000; // milliseconds without a reply before the server is looked for
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function followTheme(theme) {
  const isDark = theme === "system" ? systemIsDark.matches : theme === "dark";
  const [wanted, other] = isDark ? ["dark", "light"] : ["light", "dark"];
  if (document.body.dataset.theme === wanted) return;
  document.body.classList.remove(other, `${other}-theme`);
  document.body.classList.add(wanted, `${wanted}-theme`);
  document.body.dataset.theme = wanted;
}

// Outside the lab, because marimo takes that away when it meets a new server.
function announce(text) {
  document.getElementById("relulab-server")?.remove();
  if (!text) return;
  const notice = Object.assign(document.createElement("p"), { id: "relulab-server", role: "alert", textContent: text });
  notice.style =
    "position:fixed;z-index:9999;inset:0 0 auto;padding:12px;text-align:center;color:#fff;background:#7a3fa8";
  document.body.append(notice);
}

// Each start of a server has a token of its own, and it refuses a page that has another.
async function checkServer() {
  const tokenOf = (page) => page.querySelector("marimo-server-token")?.dataset.token;
  if (!tokenOf(document)) return;
  clearTimeout(window.relulabCheck);
  const answer = await fetch(location.pathname, { cache: "no-store" }).then(
    (response) => response.text(),
    () => null,
  );
  if (answer === null) {
    announce("The lab's server has stopped. Start it again, and this page will carry on.");
    window.relulabCheck = setTimeout(checkServer, SUSPICIOUS);
    return;
  }
  const token = tokenOf(new DOMParser().parseFromString(answer, "text/html"));
  if (token === tokenOf(document)) announce("");
  else if (!token) announce("The server was started again. Open the new address that it printed.");
  else if (document.querySelector(".cm-editor"))
    announce("The server was started again. Copy any code that you typed since, and reload this page.");
  else location.reload();
}

export function render({ model, el }) {
  const sheet = (text) => Object.assign(document.createElement("style"), { textContent: text });
  const root = document.createElement("div");
  const hostSheet = sheet(model.get("host_style"));
  el.append(sheet(model.get("style")), root);
  document.head.append(hostSheet);

  const tab = remembered("tab") ?? Math.random().toString(36);
  remember("tab", tab);
  const retheme = () => followTheme(root.firstChild.dataset.theme);
  let silence, pause, pending;

  function tellTheBench(shown) {
    pending = null;
    model.set("shown", { ...shown, at: Date.now() }); // a new value each time, or marimo would not send it
    model.save_changes();
  }

  const lab = new LabPage(root, {
    keys: new RegExp(model.get("host_keys")),
    send(request, file) {
      silence = setTimeout(checkServer, SUSPICIOUS);
      model.send({ ...request, tab }, undefined, file ? [file] : []);
    },
    drawn({ for_bench: shown }) {
      clearTimeout(silence);
      retheme();
      if (JSON.stringify(shown) === pending) return; // progress is no sign of the reader
      clearTimeout(pause);
      pending = JSON.stringify(shown);
      if (shown) pause = setTimeout(() => tellTheBench(shown), READER_PAUSE);
    },
  });
  const receive = (reply, buffers) => lab.receive(reply, buffers?.[0]);
  model.on("msg:custom", receive);
  systemIsDark.addEventListener("change", retheme);

  return () => {
    lab.close();
    [silence, pause].forEach(clearTimeout);
    model.off("msg:custom", receive);
    systemIsDark.removeEventListener("change", retheme);
    hostSheet.remove();
    el.replaceChildren();
    checkServer();
  };
}
