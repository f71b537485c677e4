// Handing files and code to the reader.

export function download(name, content) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(new Blob([content]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Where the browser refuses, the lines are still there to select.
export function copyPython(root) {
  const lines = root.querySelector("#python")?.textContent;
  if (lines)
    navigator.clipboard?.writeText(lines).then(
      () => root.querySelector("#copied")?.setAttribute("data-done", ""),
      () => {},
    );
}

const PAINT = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-opacity",
  "stroke-width",
  "stroke-linejoin",
  "paint-order",
  "opacity",
  "font-family",
  "font-size",
  "font-weight",
  "text-anchor",
];

// A slide has no stylesheet, so each element takes its computed colours along.
export function saveFigure(figure, background) {
  const drawn = figure.querySelector("svg");
  const copy = drawn.cloneNode(true);
  const copies = [copy, ...copy.querySelectorAll("*")];
  [drawn, ...drawn.querySelectorAll("*")].forEach((element, at) => {
    const style = getComputedStyle(element);
    for (const name of PAINT) {
      copies[at].setAttribute(name, style.getPropertyValue(name).replace(/currentcolor/i, style.color));
    }
    copies[at].removeAttribute("class");
  });
  const margin = 10;
  const [width, height] = [drawn.viewBox.baseVal.width + 2 * margin, drawn.viewBox.baseVal.height + 2 * margin];
  copy.setAttribute("viewBox", `${-margin} ${-margin} ${width} ${height}`);
  copy.setAttribute("width", 2 * width);
  copy.setAttribute("height", 2 * height);
  const sheet = `<rect x="${-margin}" y="${-margin}" width="100%" height="100%" fill="${background}"/>`;
  copy.insertAdjacentHTML("afterbegin", sheet);
  download(`${figure.dataset.name}.svg`, new XMLSerializer().serializeToString(copy));
}
