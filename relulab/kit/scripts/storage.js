// What the browser holds for a lab. Any call may be refused, as in a frame whose cookies are blocked.

const KEPT = "relulab kept ";
const keptByThePage = {}; // what the browser refused. A null stands for a deleted entry.

// What this tab knows again after a reload. Where storage is refused, that is nothing.
export function remember(name, value) {
  try {
    sessionStorage.setItem(`relulab ${name} ${location.pathname}`, value);
  } catch {}
}

export function remembered(name) {
  try {
    return sessionStorage.getItem(`relulab ${name} ${location.pathname}`);
  } catch {}
}

// What outlasts a visit: the course's progress, drafts and answers. A null deletes its entry.
// False if the browser refused, so that only this page has them.
export function keep(entries) {
  Object.assign(keptByThePage, entries);
  try {
    for (const [name, value] of Object.entries(entries)) {
      if (value === null) localStorage.removeItem(KEPT + name);
      else localStorage.setItem(KEPT + name, value);
      delete keptByThePage[name];
    }
    return true;
  } catch {
    return false;
  }
}

export function kept() {
  const stored = {};
  try {
    for (const [name, value] of Object.entries(localStorage)) {
      if (name.startsWith(KEPT)) stored[name.slice(KEPT.length)] = value;
    }
  } catch {}
  return Object.fromEntries(Object.entries({ ...stored, ...keptByThePage }).filter(([, value]) => value !== null));
}

// Whether something was written that only this page has.
export const wasRefused = () => Object.keys(keptByThePage).length > 0;
