// All of a student's work as one file, since a browser may clear what it keeps. docs/site.md has the format.

import { download } from "../../kit/scripts/save.js";
import { keep, kept } from "../../kit/scripts/storage.js";
import { openFiles, WORKSPACE } from "./files.js";
import { byId } from "./notices.js";
import { endPython } from "./running.js";

const FORMAT = 1;
const MOST_BYTES = 300e6;
const SHEET = /^(?:draft )?sheet \S+ (.*)~\d+~\w* /; // as course/kept_answers.py names its entries
const RUN = new RegExp(`^${WORKSPACE}/(runs/[^/]+\\.zip)$`);

function toBase64(bytes) {
  const pieces = [];
  for (let at = 0; at < bytes.length; at += 8192) pieces.push(String.fromCharCode(...bytes.subarray(at, at + 8192)));
  return btoa(pieces.join(""));
}

const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Both parts map a name to a text.
async function workHere() {
  const storage = await openFiles(window.relulab.root);
  const runs = (storage?.files ?? []).filter(([path]) => RUN.test(path));
  const { theme: _, "sheet last student": student, ...entries } = kept();
  // On a shared computer, another student's sheet is hidden on the page, and must not leave in this one's file.
  const isOwn = ([name]) => !student || (name.match(SHEET)?.[1] ?? student) === student;
  return {
    kept: Object.fromEntries(Object.entries(entries).filter(isOwn)),
    runs: Object.fromEntries(runs.map(([path, bytes]) => [path.match(RUN)[1], toBase64(bytes)])),
  };
}

async function workIn(file) {
  const wrong = new Error(
    `${file.name} is not a file that “Save my work” made, or it is damaged. Nothing was changed.`,
  );
  const work =
    file.size <= MOST_BYTES &&
    (await file
      .text()
      .then(JSON.parse)
      .catch(() => null));
  if (work?.relulab_work > FORMAT)
    throw new Error(`${file.name} is from a later relulab than this site's. Nothing was changed.`);
  const isTexts = (part) =>
    part?.constructor === Object && Object.values(part).every((each) => typeof each === "string");
  if (work?.relulab_work !== FORMAT || !isTexts(work.kept) || !isTexts(work.runs)) throw wrong;
  if (!Object.keys(work.runs).every((name) => RUN.test(`${WORKSPACE}/${name}`))) throw wrong;
  try {
    Object.values(work.runs).forEach(atob);
  } catch {
    throw wrong;
  }
  return work;
}

// `choices` maps each button's words to what it does.
function say(text, choices = {}) {
  const buttons = Object.entries(choices).map(([textContent, then]) =>
    Object.assign(document.createElement("button"), {
      className: "rl-button",
      textContent,
      onclick: () => telling(then),
    }),
  );
  byId("work-said").replaceChildren(Object.assign(document.createElement("span"), { textContent: text }), ...buttons);
  buttons[0]?.focus();
}

const telling = (task) => task().catch((error) => say(error.message));

async function save() {
  const work = await workHere();
  if (!Object.keys({ ...work.kept, ...work.runs }).length) return say("There is no work in this browser yet.");
  const saved = new Date().toISOString();
  const name = `relulab-work-${saved.slice(0, 10)}.json`;
  download(name, JSON.stringify({ relulab_work: FORMAT, saved, ...work }));
  say(`Your browser is downloading ${name}.`);
}

async function store(work, changed) {
  const runs = Object.entries(work.runs);
  let isKept = keep(work.kept);
  if (runs.length) {
    const put = (files) => {
      for (const [name, text] of runs) files.put(fromBase64(text), `${WORKSPACE}/${name}`);
    };
    const storage = await openFiles(window.relulab.root);
    const areStored = await storage?.change(put).then(
      () => true,
      () => false,
    );
    isKept &&= !!areStored;
    endPython(); // it reads the runs when it starts
  }
  changed();
  say(
    isKept
      ? "Your work is loaded."
      : "The browser's storage is full or closed, so not all of this work will be kept. Keep the file.",
  );
}

// The file's work joins what is here. Where the two disagree, only the student knows which is newer.
async function load(file, changed) {
  const [work, here] = [await workIn(file), await workHere()];
  here.kept = kept(); // with those of other students, which a file must not replace unasked either
  for (const [name, text] of Object.entries(here.kept)) {
    if (name.startsWith("done ") && !text.startsWith("shown")) delete work.kept[name]; // a solved step stays solved
  }
  const parts = ["kept", "runs"];
  const isInDispute = (part, name) =>
    !name.startsWith("done ") && (here[part][name] ?? work[part][name]) !== work[part][name];
  const disputed = parts.flatMap((part) => Object.keys(work[part]).filter((name) => isInDispute(part, name)));
  if (!disputed.length) return store(work, changed);
  const onlyNew = (part) => Object.entries(work[part]).filter(([name]) => !Object.hasOwn(here[part], name));
  const added = Object.fromEntries(parts.map((part) => [part, Object.fromEntries(onlyNew(part))]));
  say(
    `The file and this browser differ in ${counted(disputed.length, "piece")} of work, such as an answer or your code.`,
    {
      "Keep this browser's": () => store(added, changed),
      "Use the file's": () => store(work, changed),
    },
  );
}

// `changed()` follows a load.
export function offerSavingAndLoading(changed) {
  const chooser = byId("work-file");
  byId("work-save").onclick = () => telling(save);
  byId("work-load").onclick = () => chooser.click();
  chooser.onchange = async () => {
    if (chooser.files.length) await telling(() => load(chooser.files[0], changed));
    chooser.value = "";
  };
}
