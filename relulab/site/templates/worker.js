// Python's side of the site. The builder puts Pyodide and `loadTokenizers` above this one. The page hands over every file
// that the start needs, so the host's idea of their types does not matter.

const PACKAGES = "/lib/python3.14/site-packages";
const WORKSPACE = "/workspace";
const arrivals = {};
function arrival(name) {
  arrivals[name] ??= Promise.withResolvers();
  return arrivals[name];
}
const arrived = (name) => arrival(name).promise;

self.fetch = async (address) =>
  new Response(await arrived(String(address).split("/").at(-1)), { headers: { "Content-Type": "application/wasm" } });

// packing.bundled writes this: a line of JSON with the files' sizes by name, and then their bytes.
function unpack(files, bundle, folder) {
  const bytes = new Uint8Array(bundle);
  let at = bytes.indexOf(10) + 1;
  for (const [name, size] of Object.entries(JSON.parse(new TextDecoder().decode(bytes.subarray(0, at))))) {
    write(files, `${folder}/${name}`, bytes.subarray(at, at + size));
    at += size;
  }
}

const folders = new Set(); // making one again is slow
function write(files, path, bytes) {
  const folder = path.slice(0, path.lastIndexOf("/"));
  if (!folders.has(folder)) files.mkdirTree(folder);
  folders.add(folder);
  files.writeFile(path, bytes, { canOwn: true });
}

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = reject;
  });

// The reader's own files, kept in the browser for this site alone. Null where storage is refused.
async function openStorage(root) {
  try {
    const opening = indexedDB.open(`relulab ${new URL(root).pathname}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    const database = await outcome(opening);
    const kept = database.transaction("files").objectStore("files");
    const [paths, contents] = await Promise.all([kept.getAllKeys(), kept.getAll()].map(outcome));
    return { database, files: paths.map((path, at) => [path, contents[at]]) };
  } catch {
    return null;
  }
}

// What relulab/kit/browser.py calls.
function services({ root, onDemand }, storage) {
  async function change(how) {
    try {
      const transaction = storage.database.transaction("files", "readwrite");
      how(transaction.objectStore("files"));
      await outcome(transaction);
    } catch {
      postMessage({ notice: "The browser's storage is full or closed, so this run will not be kept. Download it." });
    }
  }
  return {
    names: Object.keys(onDemand),
    has_storage: !!storage,
    keep(path, content) {
      const bytes = content.toJs();
      change((files) => files.put(bytes, path));
    },
    forget: (path) => void change((files) => files.delete(path)),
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

let labs; // Python's `Site`

async function start(site) {
  const opening = openStorage(site.root);
  const pyodide = await globalThis.loadPyodide({
    indexURL: site.root,
    createPyodideModule: _createPyodideModule,
    lockFileContents: { info: PYODIDE_INFO, packages: {} },
  });
  for (const name of ["packages", "relulab"]) unpack(pyodide.FS, await arrived(name), PACKAGES);
  pyodide.pyimport("gc").disable();
  pyodide.pyimport("relulab.site.finders").load_lazily();
  const { Site } = pyodide.pyimport("relulab.site.in_browser");
  const storage = await opening;
  for (const [path, bytes] of storage?.files ?? []) write(pyodide.FS, path, bytes);
  pyodide.registerJsModule("relulab_worker", services(site, storage));
  labs = Site(WORKSPACE);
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
