// This goes before the worker in which marimo runs Python. The page has fetched all that Pyodide will ask for, and
// names the copies. They have the right MIME types whatever the host said, and nothing else can be fetched.
const relulabFiles = JSON.parse(self.name);
const relulabStart = { version: "", pyodideIndexUrl: location.origin, pyodideLockfileUrl: "pyodide-lock.json" };
const relulabFetch = self.fetch.bind(self);
self.fetch = async (address) => {
  const copy = relulabFiles[String(address).split("/").at(-1)];
  return copy ? relulabFetch(copy) : new Response(null, { status: 404 });
};
