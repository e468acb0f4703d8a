// The fetched page beside the form. No script runs in its frame: this one reaches in from outside.
import { url } from "../js/app.js";
import { state } from "./draft.js";
import { draw } from "./draw.js";
import { ask } from "./server.js";

const byId = (id) => document.getElementById(id);
const frame = document.querySelector("#screen iframe");
const address = byId("address").elements.url;
const usualAdvice = byId("advice").textContent;
const imagesAtOnce = 3;
// Sites are laid out for wider windows than the pane, so the page is shown smaller.
const pageWidth = 1000;

const marks = `
  [data-trawl] { cursor: crosshair !important; }
  [data-trawl-lit="row"] { outline: 1.5px dashed #7c5cd6 !important; outline-offset: -1px !important; }
  [data-trawl-lit="field"] { outline: 1.5px solid #0f93ab99 !important; outline-offset: -1px !important; box-shadow: inset 0 0 0 100vmax #16b3d014 !important; }
  [data-trawl-lit="focus"] { outline: 2.5px solid #e08700 !important; outline-offset: -1px !important; box-shadow: inset 0 0 0 100vmax #ffb83030 !important; }
  [data-trawl-hover] { outline: 2.5px solid #0a6c7e !important; outline-offset: -1px !important; }`;

let shown, elements = new Map(), lit = [], hovered, aiming, lastKey = "";
const fetching = new Map();

/** Fetches the address for the page type in view or, without one, a page that leads to that type. */
export async function fetchPage(typed = state.snapshots[state.page]?.typed) {
  const { page } = state;
  fetching.set(page, "Fetching the page…");
  state.snapshots[page] = undefined;
  showPage();
  const answer = await ask("fetch", { url: typed }).catch(({ message }) => ({ message }));
  fetching.set(page, answer.message);
  state.snapshots[page] = answer.snapshot && { ...answer.snapshot, typed };
  await draw();
}

/** Shows the page of the page type in view, and fetches one if that has not been tried. */
export function showPage() {
  const snapshot = state.snapshots[state.page];
  if (!snapshot && !fetching.has(state.page)) return void fetchPage();
  frame.hidden = !snapshot;
  byId("blank").textContent = snapshot ? "" : (fetching.get(state.page) ?? "");
  if (!snapshot && document.activeElement !== address) address.value = "";
  if (snapshot?.id === shown) return;
  shown = snapshot?.id;
  delete frame.dataset.ready;
  if (!snapshot) return;
  address.value = snapshot.url;
  frame.contentWindow.location.replace(url(`/editor/pages/${snapshot.id}`));
}

/** Drops the pages, when the page types have changed places. */
export function forgetPages() {
  state.snapshots = [];
  fetching.clear();
}

/** Lights what the selectors in the form match, and most brightly the one in use. */
export function light() {
  for (const element of lit.splice(0)) delete element.dataset.trawlLit;
  const inUse = document.activeElement.closest(".line, .field")?.querySelector("[data-nodes]");
  const mark = (input, look) => JSON.parse(input.dataset.nodes).flatMap((number) => elements.get(number) ?? []).map((element) => {
    element.dataset.trawlLit = look;
    return element;
  });
  lit = [...document.querySelectorAll("#form [data-nodes]")].flatMap((input) => mark(input, /\.each\.\w+$/.test(input.dataset.key) ? "row" : "field"));
  if (inUse) scrollToAny(mark(inUse, "focus"));
}

function scrollToAny(matches) {
  const { innerHeight } = frame.contentWindow;
  const boxes = matches.map((element) => element.getBoundingClientRect()).filter(({ height }) => height > 0);
  if (boxes.length > 0 && !boxes.some(({ top, bottom }) => bottom > 0 && top < innerHeight)) frame.contentWindow.scrollBy(0, boxes[0].top - innerHeight / 4);
}

/** Makes the next click on the page set the selector of a button's owner. With none, clicks make fields again. */
export function aim(button) {
  aiming = button && button.dataset.path !== aiming ? button.dataset.path : undefined;
  byId("viewer").classList.toggle("aiming", Boolean(aiming));
  byId("advice").textContent = aiming ? "Now click what this selector should find. Escape cancels." : usualAdvice;
  if (aiming) byId("viewer").scrollIntoView({ block: "nearest" });
}

function hover(element) {
  hovered?.removeAttribute("data-trawl-hover");
  hovered = element;
  hovered?.setAttribute("data-trawl-hover", "");
  byId("hovered").textContent = element ? [element.localName, ...element.classList].slice(0, 3).join(".") : "";
}

/** Loading them all at once would take every connection that the browser has to Trawl. */
async function loadImages(waiting, snapshot) {
  for (const image of waiting) {
    if (snapshot !== shown) return;
    image.src = image.dataset.trawlSrc;
    await image.decode().catch(() => {});
  }
}

const cancelOnEscape = ({ key }) => key === "Escape" && aim();

frame.addEventListener("load", () => {
  const page = frame.contentDocument;
  if (!page?.querySelector("[data-trawl]")) return;
  const sheet = new frame.contentWindow.CSSStyleSheet();
  sheet.replaceSync(marks);
  page.adoptedStyleSheets = [sheet];
  elements = new Map([...page.querySelectorAll("[data-trawl]")].map((element) => [Number(element.dataset.trawl), element]));
  const numbered = ({ target }) => target.closest("[data-trawl]:not(html, body)");
  page.addEventListener("mouseover", (event) => hover(numbered(event)));
  page.addEventListener("keydown", cancelOnEscape);
  page.addEventListener("auxclick", (event) => event.preventDefault());
  page.addEventListener("click", (event) => {
    event.preventDefault();
    const node = numbered(event)?.dataset.trawl;
    if (node) frame.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: { node, path: aiming, near: lastKey } }));
    aim();
  });
  const waiting = page.querySelectorAll("[data-trawl-src]").values();
  for (let i = 0; i < imagesAtOnce; i++) loadImages(waiting, shown);
  scale();
  light();
  frame.dataset.ready = shown;
});

function scale() {
  const { clientWidth } = byId("screen");
  const isTree = frame.contentDocument?.body?.classList.contains("tree") && !frame.contentDocument.body.dataset.trawl;
  frame.style.setProperty("--scale", isTree || clientWidth < pageWidth / 2 ? 1 : Math.min(1, clientWidth / pageWidth));
}

new ResizeObserver(scale).observe(byId("screen"));
frame.addEventListener("mouseleave", () => hover());
addEventListener("keydown", cancelOnEscape);
byId("form").addEventListener("focusin", ({ target }) => {
  lastKey = target.closest("[data-key]")?.dataset.key ?? lastKey;
  light();
});
byId("address").addEventListener("submit", (event) => {
  event.preventDefault();
  const snapshot = state.snapshots[state.page];
  fetchPage(address.value === snapshot?.url ? snapshot.typed : address.value);
});
