// The definition being edited. Its text is all the state there is: the forms are drawn from it.
import { Patch } from "./patch.js";

const opening = JSON.parse(document.getElementById("editor").dataset.opening);
const shelf = `trawl-draft:${location.pathname}:${new URLSearchParams(location.search).get("url")}`;
const mostUndone = 100;

/** What is in view, and what the edit began from. */
export const state = {
  name: opening.name,
  base: opening.base,
  section: opening.section,
  page: 0,
  pinned: "",
  snapshots: opening.snapshot ? [opening.snapshot] : [],
};

let source = opening.source;
let saved = opening.name ? source : null;
let patch, lastCause;
const past = [];
const listeners = [];

export const text = () => source;
export const onChange = (listener) => listeners.push(listener);
export const unsaved = () => source !== saved;
export const canUndo = () => past.length > 0;

export function parsed() {
  if (patch?.source !== source) patch = new Patch(source);
  return patch;
}

/** Replaces the text. Changes in a row that share a cause, such as typing in one box, are undone together. */
export function replace(next, cause) {
  if (next === source) return;
  if (!cause || cause !== lastCause) past.splice(0, past.push(source) - mostUndone);
  lastCause = cause;
  become(next);
}

export function edit(edits, cause) {
  if (!parsed().readable) throw new Error("The YAML cannot be read. Mend it in its tab first.");
  try {
    replace(patch.apply(edits), cause);
  } catch (error) {
    patch = undefined;
    throw new Error(`This change must be made in the YAML tab: ${error.message}`);
  }
}

export function undo() {
  lastCause = undefined;
  if (canUndo()) become(past.pop());
}

function become(next) {
  source = next;
  try {
    sessionStorage.setItem(shelf, JSON.stringify({ source, base: state.base }));
  } catch {
    // A text too large to shelve is still guarded by the warning on leaving.
  }
  for (const listener of listeners) listener();
}

/** Unsaved text from before a reload or a crash of this tab, with the version that it began from. */
export const shelved = JSON.parse(sessionStorage.getItem(shelf));
export const forgetShelved = () => sessionStorage.removeItem(shelf);

export function markSaved(as) {
  saved = as;
  forgetShelved();
}

addEventListener("beforeunload", (event) => {
  if (unsaved() && (opening.name || canUndo())) event.preventDefault();
});
