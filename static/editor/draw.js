// Keeps the page in step with the draft, by merging in the parts that the server draws.
import { localise } from "../js/times.js";
import { canUndo, parsed, state, text, unsaved } from "./draft.js";
import { light } from "./marks.js";
import { ask, tell } from "./server.js";
import { showYAML } from "./text.js";
import { fetchPage, showPage } from "./viewer.js";

const editor = document.getElementById("editor");
const form = document.getElementById("form");
const pause = 120;
const retryPause = 3000;

export const merging = {
  ignoreActiveValue: true,
  callbacks: {
    // What is typed into a builder belongs to no key, so the server does not know it.
    beforeNodeMorphed: (old, fresh) => !(old.matches?.("[data-inputs]") && old.textContent === fresh.textContent),
    // A name is empty or another's while it is retyped, and must keep its mentions through that.
    beforeAttributeUpdated: (name, element) => name !== "open" && !(name === "data-mentions" && element === document.activeElement),
  },
};

function merge(html) {
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  const fresh = template.content;
  localise(fresh);
  // The server leaves out a value that it cannot read, but the user must see it to mend it.
  for (const input of fresh.querySelectorAll('[aria-invalid]:is([data-as="plain"], [data-as="lines"])')) {
    input.defaultValue = parsed().typed(JSON.parse(input.dataset.path));
  }
  for (const part of [...fresh.children]) Idiomorph.morph(document.getElementById(part.id), part, merging);
}

const view = () => JSON.stringify([text(), state.section, state.page, state.snapshots]);
let drawing, timer, failed;

async function drawUntilCurrent() {
  let asked, answer;
  do {
    asked = view();
    answer = await ask("draw");
  } while (asked !== view());
  state.page = answer.page;
  merge(answer.html);
  form.inert = false;
  form.hidden = state.section === "yaml";
  await showYAML(form.hidden);
  if (answer.lost) fetchPage();
  else showPage();
  light();
  if (failed) failed = tell();
}

/** Draws the draft as it stands. */
export function draw() {
  timer = clearTimeout(timer);
  editor.ariaBusy = "true";
  document.getElementById("unsaved").hidden = !unsaved();
  document.querySelector('[data-do="undo"]').disabled = !canUndo();
  // One at a time, so that answers cannot cross.
  const mine = (drawing = Promise.resolve(drawing).then(async () => {
    try {
      if (mine === drawing) await drawUntilCurrent();
    } catch (error) {
      failed = true;
      tell(error.message, "bad");
      timer = setTimeout(draw, retryPause);
    }
    if (mine === drawing && !timer) editor.ariaBusy = "false";
  }));
  return mine;
}

/** Draws once the typing pauses. */
export function drawSoon() {
  editor.ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(draw, pause);
}

/** Brings the control for a key into view, or else the nearest one above it. */
export function reveal(key, selector = "input, textarea, select") {
  const holders = [...form.querySelectorAll("[data-key]")].filter(({ dataset }) => key.startsWith(dataset.key));
  const holder = holders.reduce((best, next) => (next.dataset.key.length > best.dataset.key.length ? next : best), holders[0]);
  if (!holder) return;
  for (let details = holder; (details = details.parentElement.closest("details")); ) details.open = true;
  const control = holder.matches(selector) ? holder : holder.querySelector(selector);
  (control ?? holder).scrollIntoView({ block: "nearest" });
  control?.focus({ preventScroll: true });
}
