// Lights up, in the fetched page, what the server says that each selector matches.
const frame = document.querySelector("#screen iframe");

const styles = `
  [data-trawl-lit], [data-trawl-hover] { outline-offset: -1px !important; }
  [data-trawl-lit="row"] { outline: 2px dashed #7c5cd6 !important; }
  [data-trawl-lit="field"] { outline: 1.5px solid #0f93ab99 !important; box-shadow: inset 0 0 0 100vmax #16b3d014 !important; }
  [data-trawl-lit="focus"] { outline: 3px solid #e08700 !important; box-shadow: inset 0 0 0 100vmax #ffb83030 !important; }
  [data-trawl-hover] { outline: 3px solid #0f93ab !important; }`;

let elements = new Map();
let lit = [];

/** Readies a page that has just loaded. */
export function prepareMarks() {
  const page = frame.contentDocument;
  const sheet = new frame.contentWindow.CSSStyleSheet();
  sheet.replaceSync(styles);
  page.adoptedStyleSheets = [sheet];
  elements = new Map([...page.querySelectorAll("[data-trawl]")].map((element) => [Number(element.dataset.trawl), element]));
  light();
}

function mark(input, look) {
  const matches = JSON.parse(input.dataset.nodes).flatMap((number) => elements.get(number) ?? []);
  for (const element of matches) element.dataset.trawlLit = look;
  return matches;
}

/** Lights what the selectors in the form match, and most brightly the one in use. */
export function light() {
  for (const element of lit) delete element.dataset.trawlLit;
  const inputs = [...document.querySelectorAll("#form [data-nodes]")];
  lit = inputs.flatMap((input) => mark(input, /\.each\.\w+$/.test(input.dataset.key) ? "row" : "field"));
  const { activeElement } = document;
  const inUse = (activeElement.closest(".line") ?? activeElement.closest(".field"))?.querySelector("[data-nodes]");
  if (inUse) scrollToAny(mark(inUse, "focus"));
}

function scrollToAny(matches) {
  const { innerHeight } = frame.contentWindow;
  const boxes = matches.map((element) => element.getBoundingClientRect()).filter(({ height }) => height > 0);
  const inView = boxes.some(({ top, bottom }) => bottom > 0 && top < innerHeight);
  if (boxes.length > 0 && !inView) frame.contentWindow.scrollBy(0, boxes[0].top - innerHeight / 4);
}

document.getElementById("form").addEventListener("focusin", light);
