// The lab's address in the browser's bar. `hostKeys` matches the keys that belong to someone else.

const LONGEST_QUERY = 2000; // servers refuse much more, so a longer address stands after a #, which they never see

function addressInBar(hostKeys) {
  const anchor = location.hash.slice(1);
  const inAnchor = anchor.includes("=") ? anchor : anchor && `topic=${anchor}`; // such as #census
  const pairs = [...new URLSearchParams(inAnchor), ...new URLSearchParams(location.search)];
  return new URLSearchParams(pairs.filter(([name]) => !hostKeys.test(name))).toString();
}

function writeAddress(address, hostKeys, isNewPlace) {
  const hosts = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => hostKeys.test(name)));
  const isLong = address.length > LONGEST_QUERY;
  const query = [isLong ? "" : address, hosts.toString()].filter(Boolean).join("&");
  const ending = (query && `?${query}`) + (isLong ? `#${address}` : "");
  if (location.search + location.hash === ending) return;
  try {
    history[isNewPlace ? "pushState" : "replaceState"](history.state, "", location.pathname + ending);
  } catch {
    // Browsers refuse very frequent changes. The address is written again once things are quiet.
  }
}

// What this tab knows again after a reload. Where storage is refused, that is nothing.
function remember(name, value) {
  try {
    sessionStorage.setItem(`relulab ${name} ${location.pathname}`, value);
  } catch {}
}

function remembered(name) {
  try {
    return sessionStorage.getItem(`relulab ${name} ${location.pathname}`);
  } catch {}
}

// What this browser keeps for good: the course's progress, drafts and answers. Where storage is refused, the page does.
const KEPT = "relulab kept ";
const keptByThePage = {};

function keep(entries) {
  Object.assign(keptByThePage, entries);
  try {
    for (const [name, value] of Object.entries(entries)) {
      localStorage.setItem(KEPT + name, value);
      delete keptByThePage[name];
    }
  } catch {}
}

function kept() {
  const stored = {};
  try {
    for (const [name, value] of Object.entries(localStorage)) if (name.startsWith(KEPT)) stored[name.slice(KEPT.length)] = value;
  } catch {}
  return { ...stored, ...keptByThePage };
}
