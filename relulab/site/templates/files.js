// The reader's own files, such as runs, which the browser keeps for this site alone.

export const WORKSPACE = "/workspace"; // where Python finds them

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = reject;
  });

// `files` has each as [path, bytes], and `change(how)` hands `how` the object store. Null where storage is refused.
export async function openFiles(root) {
  try {
    const opening = indexedDB.open(`relulab ${new URL(root).pathname}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    const database = await outcome(opening);
    const kept = database.transaction("files").objectStore("files");
    const [paths, contents] = await Promise.all([kept.getAllKeys(), kept.getAll()].map(outcome));
    return {
      files: paths.map((path, at) => [path, contents[at]]),
      async change(how) {
        const transaction = database.transaction("files", "readwrite");
        how(transaction.objectStore("files"));
        await outcome(transaction);
      },
    };
  } catch {
    return null;
  }
}
