// The fetched page beside the form. No script runs in its frame: the editor reaches in from outside.
import { url } from "../js/app.js";
import { state } from "./draft.js";
import { draw } from "./draw.js";
import { prepareMarks } from "./marks.js";
import { ask } from "./server.js";

const screen = document.getElementById("screen");
const frame = screen.querySelector("iframe");
const addressBar = document.getElementById("address");
const address = addressBar.elements.url;
const imagesAtOnce = 3;
// Sites are laid out for wider windows than the pane, so the page is shown smaller.
const pageWidth = 1000;

let shown;
// What became of the fetch for each page type.
const attempts = new Map();

/** Fetches an address for the page type in view or, without one, a page that leads to that type. */
export async function fetchPage(typed = state.snapshots[state.page]?.typed) {
  const { page, snapshots } = state;
  const attempt = { message: "Fetching the page…" };
  attempts.set(page, attempt);
  snapshots[page] = undefined;
  showPage();
  const answer = await ask("fetch", { url: typed }).catch(({ message }) => ({ message }));
  if (attempts.get(page) !== attempt) return;
  attempt.message = answer.message;
  snapshots[page] = answer.snapshot && { ...answer.snapshot, typed };
  await draw();
}

/** Shows the page of the page type in view, and fetches one if that has not been tried. */
export function showPage() {
  const snapshot = state.snapshots[state.page];
  if (!snapshot && !attempts.has(state.page)) return void fetchPage();
  frame.hidden = !snapshot;
  document.getElementById("blank").textContent = snapshot ? "" : attempts.get(state.page).message;
  if (snapshot?.id === shown) return;
  shown = snapshot?.id;
  delete frame.dataset.ready;
  if (snapshot || !addressBar.contains(document.activeElement)) address.value = snapshot?.url ?? "";
  if (snapshot) frame.contentWindow.location.replace(url(`/editor/pages/${snapshot.id}`));
}

/** Lets a page type that had no page try again, since another may now lead to it. */
export const retryPages = () => attempts.clear();

/** Drops the pages, when the page types have changed places. */
export function forgetPages() {
  state.snapshots = [];
  attempts.clear();
}

/** Loading them all at once would take every connection that the browser has to Trawl. */
async function loadImages(waiting, snapshot) {
  for (const image of waiting) {
    if (snapshot !== shown) return;
    image.src = image.dataset.trawlSrc;
    await image.decode().catch(() => {});
  }
}

function scale() {
  const fits = screen.clientWidth < pageWidth / 2 || frame.contentDocument?.body?.matches(".tree:not([data-trawl])");
  frame.style.setProperty("--scale", fits ? 1 : Math.min(1, screen.clientWidth / pageWidth));
}

frame.addEventListener("load", () => {
  const page = frame.contentDocument;
  if (!page?.URL.endsWith(shown)) return;
  const waiting = page.querySelectorAll("[data-trawl-src]").values();
  for (let i = 0; i < imagesAtOnce; i++) loadImages(waiting, shown);
  scale();
  prepareMarks();
  frame.dataset.ready = shown;
});

new ResizeObserver(scale).observe(screen);
addressBar.addEventListener("submit", (event) => {
  event.preventDefault();
  const snapshot = state.snapshots[state.page];
  fetchPage(address.value === snapshot?.url ? snapshot.typed : address.value);
});
