// Python, in a worker. It starts once, and then answers for every lab.

const { relulab } = window;
const { plan } = relulab;
const DOWNLOAD_SHARE = 0.6; // of the bar. The steps of the start fill the rest.
const TOO_OLD = "This browser cannot run Python. Use a current Chrome, Edge, Firefox or Safari, with WebAssembly on.";
const forbidden = (what, remedy) =>
  new Error(`The host's content policy forbids ${what}. Ask its keeper to allow ${remedy}, or use another host.`);

async function checkWhatIsAllowed() {
  if (!window.WebAssembly || !window.DecompressionStream || !Document.parseHTMLUnsafe) throw new Error(TOO_OLD);
  await WebAssembly.compile(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)).catch(() => {
    // the empty module
    throw forbidden("WebAssembly", "'wasm-unsafe-eval' under script-src");
  });
  const trial = Object.assign(document.createElement("div"), { innerHTML: '<i style="width:1px"></i>' });
  if (!trial.firstChild.style.width)
    throw forbidden("the styles that draw the figures", "'unsafe-inline' under style-src");
}

// A file that is gone may mean that the site was rebuilt while this page was open.
async function reloadIfRebuilt() {
  const answer = await fetch(`${relulab.root}site.js?${Date.now()}`).catch(() => null);
  const edition = answer?.ok && (await answer.text()).match(/"edition": "(\w+)"/)?.[1];
  if (!edition || edition === plan.edition) return;
  location.reload();
  await new Promise(() => {});
}

async function unpacked({ address, answer }, count) {
  const cannot = (why) => new Error(`The file ${address} ${why}.`);
  const response = await answer;
  if (!response) {
    throw cannot(
      "could not be fetched. The connection may be down, or a filter or the host's content policy may block it",
    );
  }
  if (!response.ok) {
    await reloadIfRebuilt();
    throw cannot(`could not be fetched: the server answered ${response.status}`);
  }
  const counter = new TransformStream({
    transform(chunk, stream) {
      count(chunk.length);
      stream.enqueue(chunk);
    },
  });
  const inflated = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
  return new Response(inflated).arrayBuffer().catch(() => {
    throw cannot("arrived incomplete or damaged");
  });
}

const workerFrom = (address) =>
  new Promise((resolve, reject) => {
    const worker = new Worker(address, { type: "module" });
    [worker.onmessage, worker.onerror] = [() => resolve(worker), reject];
  });

// From a copy in memory, whose type is right whatever the host says. Only a policy that forbids that needs the file.
async function newWorker(script) {
  return workerFrom(URL.createObjectURL(new Blob([script], { type: "text/javascript" })))
    .catch(() => workerFrom(relulab.root + plan.worker))
    .catch(({ message }) => {
      if (message && !/Security|denied/.test(message)) throw new Error(`${TOO_OLD} (${message})`);
      throw forbidden("the worker in which Python runs", "'self' or blob: under worker-src");
    });
}

// `told.progress(share, step, detail)` follows the start, and `told.notice(text)` is for the reader.
export async function startPython(told) {
  const totalBytes = Object.values(plan.downloads).reduce((sum, { size }) => sum + size, 0);
  let [fetchedBytes, nextReport] = [0, 0];
  function count(bytes) {
    fetchedBytes += bytes;
    const [done, total] = [fetchedBytes, totalBytes].map((amount) => (amount / 1e6).toFixed(1));
    if (fetchedBytes === totalBytes) told.progress(DOWNLOAD_SHARE, "Starting Python");
    else if (performance.now() > nextReport) {
      nextReport = performance.now() + 300; // drawing it more often would take the processor from Python
      told.progress((DOWNLOAD_SHARE * fetchedBytes) / totalBytes, "Fetching Python", `${done} of ${total} MB`);
    }
  }
  const [script, ...others] = Object.entries(plan.downloads).map(([name, { address }]) => ({
    name,
    address,
    answer: fetch(relulab.root + address).catch(() => null),
  }));
  await checkWhatIsAllowed();
  const worker = await newWorker(await unpacked(script, count));

  const awaited = new Map();
  const answerTo = (id) => new Promise((resolve, reject) => awaited.set(id, { resolve, reject }));
  worker.onmessage = ({ data }) => {
    if (data.notice) told.notice(data.notice);
    else if (data.isMissing) reloadIfRebuilt();
    else {
      if (data.error) awaited.get(data.id).reject(new Error(`Python stopped: ${data.error}`));
      else awaited.get(data.id).resolve(data);
      awaited.delete(data.id);
    }
  };
  const started = answerTo("start");
  worker.postMessage({ site: { root: relulab.root, onDemand: plan.onDemand } });
  // One at a time, so that Python starts as soon as its own files are here, while the packages still arrive.
  async function handOver() {
    for (const download of others) {
      const content = await unpacked(download, count);
      worker.postMessage({ name: download.name, content }, [content]);
    }
  }
  await Promise.all([started, handOver()]).catch((error) => {
    worker.terminate();
    throw error;
  });
  told.progress(0.9, "Opening the lab");
  return {
    ask(lab, request, file) {
      worker.postMessage({ lab, request, file }, file ? [file] : []);
      return answerTo(request.id);
    },
    stop: () => worker.terminate(),
  };
}
