// The one Python of this page. A student's endless loop can be ended only by ending Python, which then starts again.

import { showNotice, showProgress } from "./notices.js";
import { startPython } from "./python.js";

const GRACE = 2000; // milliseconds that Python may go on with the work of a page that the reader has left

let starting = null; // a promise, once a lab has been asked for
let python = null; // once it runs
let lastAnswer = null; // a promise. Python answers in order.

export const isRunning = () => !!python;

export function runningPython() {
  if (starting) return starting;
  const start = startPython({ progress: showProgress, notice: showNotice });
  starting = start;
  start.then(
    (started) => {
      if (starting === start) python = started;
      else started.stop(); // it was ended while it started
    },
    () => {
      if (starting === start) starting = null; // so that the next link tries again
    },
  );
  return start;
}

export async function askPython(lab, request, file) {
  lastAnswer = (await runningPython()).ask(lab, request, file);
  return lastAnswer;
}

export function endPython() {
  python?.stop();
  [starting, python, lastAnswer] = [null, null, null];
}

// For a reader who leaves a lab. Nobody is left there to press Stop.
export async function endPythonIfStuck() {
  const awaited = lastAnswer;
  const timeIsUp = new Promise((resolve) => setTimeout(resolve, GRACE, "stuck"));
  const outcome = await Promise.race([awaited?.catch(() => {}), timeIsUp]);
  if (outcome === "stuck" && awaited === lastAnswer) endPython();
}
