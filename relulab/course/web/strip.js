// The strip's part in the browser: where the keyboard goes on, and on a phone the way to the lab and back.

import { forEachLab } from "../../kit/scripts/extensions.js";

// The part of the lab that a step is about: the first heading or label that begins with these words, or a figure.
function partOfTheLab(root, words) {
  const section = root.querySelector(".rl-section") ?? root.querySelector("#page");
  const titles = words ? [...section.querySelectorAll("h2, h3, label, th, [aria-label]")] : [];
  const titled = titles.find((each) => (each.ariaLabel ?? each.textContent).trim().startsWith(words));
  return titled ?? section.querySelector("figure") ?? section;
}

forEachLab(({ root, on }) => {
  const part = (id) => root.querySelector(`[id="${id}"]`);
  let focused = ""; // the strip names the element in `data-focus`
  let leftFrom = null; // the button that led to the lab

  on(root, "relulab-drawn", ({ detail: { request } }) => {
    const wanted = part("lesson")?.dataset.focus ?? "";
    const isTyping = root.querySelector("rl-editor:focus-within") && wanted === "lesson-go";
    if (wanted && wanted !== focused && !request.opening && !isTyping) part(wanted)?.focus();
    focused = wanted;
    offerTheWayBack();
  });

  function offerTheWayBack() {
    const back = part("lesson-back");
    if (back) back.hidden = part("lesson").getBoundingClientRect().bottom > 60;
  }

  on(root, "click", ({ target }) => {
    if (target.id === "lesson-look") {
      leftFrom = target;
      const there = partOfTheLab(root, target.dataset.at);
      if (!there.hasAttribute("tabindex")) there.tabIndex = -1;
      there.focus({ preventScroll: true });
      there.scrollIntoView({ block: "start" });
    } else if (target.id === "lesson-back") {
      const here = leftFrom?.isConnected ? leftFrom : (part("lesson-look") ?? part("lesson").querySelector("button"));
      here.focus({ preventScroll: true });
      here.scrollIntoView({ block: "center" });
    }
  });

  // marimo scrolls a part of its page and not the window, so the strip itself is watched.
  const watcher = new IntersectionObserver(offerTheWayBack, { rootMargin: "-60px 0px 0px" });
  on(root, "relulab-drawn", () => {
    watcher.disconnect();
    if (part("lesson")) watcher.observe(part("lesson"));
  });
});

// Stop draws the lab anew, and the student wants to mend their code.
addEventListener("relulab-stopped", () => {
  const focusEditor = () => document.querySelector("#lesson rl-editor")?.focus();
  focusEditor();
  addEventListener("relulab-drawn", focusEditor, { once: true });
});
