// The one script that a page holds. It finds the site's folder and loads site.js afresh, so a page that was cached
// before the site was rebuilt still works. It stands in the page and in a file, since hosts forbid one or the other.
(() => {
  if (window.relulab) return;
  const { toRoot } = document.currentScript.dataset;
  const { classList } = document.documentElement;
  classList.add("has-scripts", "is-early");
  setTimeout(() => classList.remove("is-early"), 400); // laying the preview out at once would hold Python's start up

  function fail(reason) {
    if (document.readyState === "loading") return addEventListener("DOMContentLoaded", () => fail(reason));
    if (!document.getElementById("failure")) return; // the front page needs no Python
    document.getElementById("loading").hidden = true;
    document.getElementById("failure").hidden = false;
    document.getElementById("failure-reason").textContent = reason;
  }
  const relulab = { fail };
  window.relulab = relulab;

  if (location.protocol === "file:") {
    return fail("A browser runs Python only from a web server. In the site's folder, run: python -m http.server");
  }
  if (window.origin === "null") {
    return fail(`This page is in a sandboxed frame, which may not read the site's files. Open it in a tab of its own,
      or add allow-same-origin and allow-downloads to the frame's sandbox.`);
  }
  if (!/(\/|\/index|\.html)$/.test(location.pathname)) {
    // a folder without its last slash
    history.replaceState(null, "", `${location.pathname}/index.html${location.search}${location.hash}`);
  }
  relulab.root = new URL(toRoot, location.href).href;

  const run = (parts) => document.head.append(Object.assign(document.createElement("script"), parts));
  relulab.load = (address) =>
    new Promise((onload, reject) => {
      const src = relulab.root + address;
      async function runAsText() {
        // for a host that does not call it a script
        const answer = await fetch(src).catch(() => null);
        relulab.hasRun = false;
        if (answer?.ok) run({ text: `${await answer.text()}\nrelulab.hasRun = true;` });
        if (relulab.hasRun) return onload();
        reject(
          new Error(
            `The file ${address.split("?")[0]} could not be ${
              answer?.ok
                ? "run. The host must serve it as text/javascript"
                : "fetched. The connection may be down, or a filter or the host's content policy may block it"
            }.`,
          ),
        );
      }
      run({ src, onload, onerror: runAsText });
    });
  relulab.load(`site.js?${Date.now()}`).catch((error) => fail(error.message));
})();
