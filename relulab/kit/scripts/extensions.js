// How a module in a package's web/ folder joins in.
//
// `setUp({ root, on, ask })` runs for each lab that is shown. `on(target, type, listener)` listens until that lab
// closes, and `ask(fields)` sends it a request. `root` gets two events: "relulab-sending", whose detail is the request
// and may still be changed, and "relulab-drawn", whose detail is `{ request, reply }`.

export const extensions = [];

export function forEachLab(setUp) {
  extensions.push(setUp);
}
