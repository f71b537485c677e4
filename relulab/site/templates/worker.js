// Python's side of the site. The builder puts Pyodide and `loadTokenizers` above this one. The page hands over every file
// that the start needs, so the host's idea of their types does not matter.

import { install, write } from "./bundles.js";
import { openFiles, WORKSPACE } from "./files.js";
import { multiplier } from "./products.js";

const arrivals = {};
let labs; // Python's `Site`

function arrival(name) {
  arrivals[name] ??= Promise.withResolvers();
  return arrivals[name];
}

self.fetch = async (address) =>
  new Response(await arrival(String(address).split("/").at(-1)).promise, {
    headers: { "Content-Type": "application/wasm" },
  });

// What relulab/kit/browser.py calls.
function services({ root, onDemand }, storage, pyodide) {
  const notice = "The browser's storage is full or closed, so this run will not be kept. Download it.";
  const change = (how) => void storage.change(how).catch(() => postMessage({ notice }));
  return {
    names: Object.keys(onDemand),
    has_storage: !!storage,
    keep(path, content) {
      const bytes = content.toJs();
      change((files) => files.put(bytes, path));
    },
    forget: (path) => change((files) => files.delete(path)),
    install: (bundle) => install(pyodide.FS, bundle.toJs()),
    multiplier: (binary) => multiplier(binary.toJs()),
    tokenizer(description) {
      const cutter = new (loadTokenizers({}).Tokenizer)(JSON.parse(description), {});
      return {
        encode: (text) => cutter.encode(text, { add_special_tokens: false }).ids,
        spelling: (id) => cutter.id_to_token(id),
      };
    },
    fetch(name) {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer" });
      request.open("GET", root + onDemand[name], false); // Python cannot wait in any other way
      try {
        request.send();
      } catch {}
      if (request.status === 200) return request.response;
      postMessage({ isMissing: true });
    },
  };
}

async function start(site) {
  const opening = openFiles(site.root);
  const pyodide = await globalThis.loadPyodide({
    indexURL: site.root,
    createPyodideModule: _createPyodideModule,
    lockFileContents: { info: PYODIDE_INFO, packages: {} },
  });
  for (const name of ["packages", "relulab"]) install(pyodide.FS, await arrival(name).promise);
  const storage = await opening;
  for (const [path, bytes] of storage?.files ?? []) write(pyodide.FS, path, bytes);
  pyodide.registerJsModule("relulab_worker", services(site, storage, pyodide));
  pyodide.pyimport("gc").disable();
  pyodide.pyimport("relulab.site.finders").install();
  labs = pyodide.pyimport("relulab.site.in_browser").Site(WORKSPACE);
  postMessage({ id: "start" });
}

async function answer({ lab, request, file }) {
  const both = labs.respond(lab, JSON.stringify(request), file);
  const [reply, download] = both.toJs();
  both.destroy();
  postMessage({ id: request.id, reply: JSON.parse(reply), file: download });
}

const reportAs = (id) => (error) => postMessage({ id, error: String(error.message).trim().split("\n").at(-1) });
self.onmessage = ({ data }) => {
  if (data.name) arrival(data.name).resolve(data.content);
  else if (data.request) answer(data).catch(reportAs(data.request.id));
  else start(data.site).catch(reportAs("start"));
};
postMessage("alive");
