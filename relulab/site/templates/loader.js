// Starts a lab. It fetches the runtime with progress, hands it to marimo, and takes the preview away once the lab
// has drawn itself. `plan` is written by the builder, above this script.

const DOWNLOAD_SHARE = 0.6; // of the bar. The steps of the start fill the rest.
const PATIENCE = 45_000; // milliseconds without progress, before the report is offered
const TOO_OLD = "This browser cannot run Python. Use a current Chrome, Edge or Firefox, with WebAssembly on.";
const byId = (id) => document.getElementById(id);
let isOver = false;
let impatience;

function showProgress(share, step, detail = "") {
  if (isOver) return;
  byId("loading-bar").value = share;
  if (byId("loading-step").textContent !== step) byId("loading-step").textContent = step; // a screen reader says it
  byId("loading-detail").textContent = detail;
  byId("loading-slow").hidden = true;
  clearTimeout(impatience);
  impatience = setTimeout(() => (byId("loading-slow").hidden = false), PATIENCE);
}

function finish(reason) {
  if (isOver) return;
  isOver = true;
  clearTimeout(impatience);
  if (reason) {
    byId("loading").hidden = true;
    byId("failure").hidden = false;
    byId("failure-reason").textContent = reason;
  } else {
    byId("before").remove();
    byId("root").inert = false;
  }
}

const totalBytes = [...plan.downloads, ...plan.assets].reduce((sum, { size }) => sum + size, 0);
let fetchedBytes = 0;

function count(bytes) {
  fetchedBytes += bytes;
  const [fetched, total] = [fetchedBytes, totalBytes].map((amount) => (amount / 1e6).toFixed(1));
  showProgress((DOWNLOAD_SHARE * fetchedBytes) / totalBytes, "Fetching Python", `${fetched} of ${total} MB`);
}

const cannotFetch = (address, why) => new Error(`The file ${address.replace("../", "")} ${why}.`);

async function download({ name, address, type }) {
  const response = await fetch(address).catch(() => {
    throw cannotFetch(address, "could not be fetched. The connection may be down, or a filter may block it");
  });
  if (!response.ok) throw cannotFetch(address, `could not be fetched: the server answered ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      count(chunk.length);
      stream.enqueue(chunk);
    },
  });
  const inflated = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
  const content = await new Response(inflated).arrayBuffer().catch(() => {
    throw cannotFetch(address, "arrived incomplete or damaged");
  });
  // Pyodide would wait for ever.
  if (type === "application/wasm" && !WebAssembly.validate(content)) throw new Error(TOO_OLD);
  return [name, URL.createObjectURL(new Blob([content], { type }))];
}

function loadAsset({ rel, address, size }) {
  return new Promise((resolve, reject) => {
    const onload = () => resolve(count(size));
    const onerror = () => reject(cannotFetch(address, "could not be loaded"));
    document.head.append(Object.assign(document.createElement("link"), { rel, href: address, onload, onerror }));
  });
}

function followWorker({ id, payload }) {
  if (id === "initializingMessage" && payload.message.includes("dependencies")) {
    showProgress(0.75, "Starting the notebook");
  } else if (id === "initialized") {
    showProgress(0.9, "Opening the lab");
  } else if (id === "initializedError") {
    finish(`Python stopped: ${payload.error.match(/^\w+Error.*/gm)?.at(-1) ?? payload.error}`);
  } else if (id === "notebookEvent") {
    const error = JSON.parse(payload.event).data?.execution?.state.outcome?.error;
    if (error) finish(`The notebook stopped: ${error.name}: ${error.message}`);
  }
}

// marimo would make its worker only once its own page is up. Made here, Python starts meanwhile.
async function startPython() {
  const copies = Object.fromEntries(await Promise.all(plan.downloads.map(download)));
  copies["pyodide-lock.json"] = URL.createObjectURL(new Blob([plan.lock]));
  const worker = new Worker(plan.worker, { type: "module", name: JSON.stringify(copies) }); // see worker.js
  worker.addEventListener("message", ({ data }) => isOver || followWorker(data.data));
  worker.addEventListener("error", ({ message }) => finish(message ?? "The script that runs Python did not load."));
  return worker;
}

async function start() {
  if (location.protocol === "file:") {
    throw new Error("A browser runs Python only from a web server. In the site's folder, run: python -m http.server");
  }
  const canPreload = document.createElement("link").relList.supports("modulepreload");
  if (!window.WebAssembly || !window.DecompressionStream || !canPreload) throw new Error(TOO_OLD);

  const [worker] = await Promise.all([startPython(), ...plan.assets.map(loadAsset)]);
  showProgress(DOWNLOAD_SHARE, "Starting Python");
  window.Worker = function () {
    return worker; // the only one that marimo asks for
  };
  window.__MARIMO_MOUNT_CONFIG__ = plan.marimo;
  await import(plan.script);
}

const asked = new URLSearchParams(location.search);
if (["light", "dark"].includes(asked.get("theme"))) byId("before").dataset.theme = asked.get("theme");
byId("loading-link").hidden = !location.search && !location.hash;
byId("loading-plain").hidden = !byId("loading-link").hidden;
addEventListener("relulab-drawn", () => finish());
addEventListener("vite:preloadError", ({ payload }) => finish(payload.message)); // a later part of marimo's page
start().catch((error) => finish(error.message));
