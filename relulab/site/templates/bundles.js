// Putting files into Python's file system.

const PACKAGES = "/lib/python3.14/site-packages";
const folders = new Set(); // making one again is slow

export function write(files, path, bytes) {
  const folder = path.slice(0, path.lastIndexOf("/"));
  if (!folders.has(folder)) files.mkdirTree(folder);
  folders.add(folder);
  files.writeFile(path, bytes, { canOwn: true });
}

// packing.bundled writes a bundle: a line of JSON with the files' sizes by name, and then their bytes.
export function install(files, bundle) {
  const bytes = new Uint8Array(bundle);
  let at = bytes.indexOf(10) + 1;
  for (const [name, size] of Object.entries(JSON.parse(new TextDecoder().decode(bytes.subarray(0, at))))) {
    write(files, `${PACKAGES}/${name}`, bytes.subarray(at, at + size));
    at += size;
  }
}
