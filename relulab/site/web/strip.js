// On a new step of a lesson, the keyboard goes on from its heading.

import { forEachLab } from "../../kit/scripts/extensions.js";

forEachLab(({ root, on }) => {
  let shown = "";
  on(root, "relulab-drawn", ({ detail: { request } }) => {
    const heading = root.querySelector("#lesson h2[id]");
    if (heading && heading.id !== shown && !request.opening) heading.focus();
    shown = heading?.id ?? "";
  });
});
