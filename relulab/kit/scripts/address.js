// The lab's address in the browser's bar. `hostKeys` matches the keys that belong to someone else.

import { kept } from "./storage.js";

const LONGEST_QUERY = 2000; // servers refuse much more, so a longer address stands after a #, which they never see

// The theme that an address asks for, or else the one that the reader last chose.
export function themeAt(address) {
  const theme = new URLSearchParams(address).get("theme") ?? kept().theme;
  return ["light", "dark"].includes(theme) ? theme : "system";
}

export function addressInBar(hostKeys) {
  const inAnchor = location.hash.includes("=") ? location.hash.slice(1) : "";
  const pairs = [...new URLSearchParams(inAnchor), ...new URLSearchParams(location.search)];
  return new URLSearchParams(pairs.filter(([name]) => !hostKeys.test(name))).toString();
}

export function writeAddress(address, hostKeys, isNewPlace) {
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
