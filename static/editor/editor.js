// The editor's buttons: what each does, and what to do with the server's answer.
import { url } from "../js/app.js";
import * as draft from "./draft.js";
import { draw, drawSoon, merging, reveal } from "./draw.js";
import "./inputs.js";
import { aim } from "./pointing.js";
import { ask, tell } from "./server.js";
import { goToLine } from "./text.js";
import { forgetPages, retryPages } from "./viewer.js";

const { state } = draft;
const byId = (id) => document.getElementById(id);
const dialog = byId("answer");
const watchPause = 400;
const stacked = matchMedia("(max-width: 64rem)");
let runAfterSaving;

async function act(action, values) {
  const sent = draft.text();
  const answer = await ask(action, values);
  if (answer.saved) {
    draft.markSaved(sent);
    return location.assign(url(answer.saved));
  }
  if (answer.edits) {
    if (draft.text() !== sent) throw new Error("The spider changed while Trawl was working on that. Please try again.");
    byId("start-urls").close();
    draft.edit(answer.edits);
  }
  if (answer.snapshot) state.snapshots[(state.page = answer.page)] = answer.snapshot;
  if (answer.show) state.section = "pages";
  if (answer.html) showDialog(answer.html);
  tell(answer.message, answer.tone);
  await draw();
  if (answer.snapshot) byId("form").scrollTop = 0;
  // On a narrow screen, going to the form would take the page out of view.
  if (answer.show && stacked.matches) tell("The form above has it now.");
  else if (answer.show) reveal(answer.show, "input");
}

function showDialog(html) {
  Idiomorph.morph(dialog, html, { ...merging, morphStyle: "innerHTML" });
  if (!dialog.open) dialog.showModal();
  const run = dialog.querySelector("[data-watch]")?.dataset.watch;
  if (!run) return;
  setTimeout(async () => {
    const answer = await ask("watch", { run });
    if (dialog.open && answer.html && dialog.querySelector(`[data-watch="${run}"]`)) showDialog(answer.html);
  }, watchPause);
}

/** Sends an action with what the inputs around its button hold. */
function send(button, action = button.dataset.do, values = {}) {
  for (const input of button.closest("[data-inputs]")?.querySelectorAll("[name]") ?? []) {
    values[input.name] = input.files ? input.files[0] : input.value;
  }
  const current = button.closest(".field")?.querySelector("[data-as]")?.value;
  return act(action, { path: button.dataset.path, current, ...values });
}

async function turnTo(view) {
  Object.assign(state, view, { pinned: "" });
  aim();
  await draw();
  byId("form").scrollTop = 0;
}

function save(button, run) {
  runAfterSaving = run;
  return send(button, "save", { run: run ? "yes" : "" });
}

async function edit(button) {
  const edits = JSON.parse(button.dataset.edits);
  const [{ op, path }] = edits;
  const list = button.closest(".listing");
  const ofPageTypes = path[0] === "pages" && path.length <= 2;
  draft.edit(edits);
  // Until the form is drawn again, its controls name the old positions.
  byId("form").inert = op !== "add";
  if (ofPageTypes && op === "add") state.page = document.querySelectorAll('[data-do="page"]').length;
  else if (ofPageTypes) forgetPages();
  state.pinned = "";
  await draw();
  const added = op === "add" && list?.querySelector(":scope > ul > li:last-child > [data-key]");
  if (added) reveal(added.dataset.key, "input:not([type=checkbox]), textarea");
  if (document.activeElement === document.body) byId("form").focus({ preventScroll: true });
}

const actions = {
  edit,
  aim,
  section: ({ value }) => turnTo({ section: value }),
  page({ value }) {
    retryPages();
    return turnTo({ page: Number(value) });
  },
  undo() {
    draft.undo();
    return draw();
  },
  async rename() {
    await turnTo({ section: "spider" });
    reveal("name");
    document.activeElement.select?.();
  },
  save: (button) => save(button, false),
  run: (button) => save(button, true),
  list() {
    for (const input of byId("start-urls").querySelectorAll("[name]")) input.value = "";
    byId("start-urls").showModal();
  },
  async show({ dataset }) {
    const inText = state.section === "yaml" || dataset.section === "yaml" || !draft.parsed().readable;
    await turnTo(inText ? { section: "yaml" } : { section: dataset.section, page: Number(dataset.page) });
    inText ? goToLine(Number(dataset.line)) : reveal(dataset.at);
  },
  mine(button) {
    state.base = Number(button.value);
    if (state.base === 0) state.name = "";
    dialog.close();
    return save(button, runAfterSaving);
  },
  theirs({ value, dataset }) {
    state.base = Number(value);
    dialog.close();
    draft.replace(dataset.source);
    draft.markSaved(dataset.source);
    tell("This is their version. Undo brings yours back.");
  },
  rescue() {
    byId("rescue").hidden = true;
    state.base = draft.shelved.base;
    draft.replace(draft.shelved.source);
  },
  discard() {
    byId("rescue").hidden = true;
    draft.forgetShelved();
  },
};

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-do]");
  if (!button || button.waiting) return;
  tell();
  button.waiting = true;
  button.classList.add("waiting");
  try {
    await (actions[button.dataset.do] ?? send)(button);
  } finally {
    button.waiting = false;
    button.classList.remove("waiting");
  }
});

// Each click on the page must see the field that the one before it made.
let picking = Promise.resolve();
document.addEventListener("pick", ({ detail }) => {
  byId("editor").ariaBusy = "true";
  picking = picking.then(() => act("pick", detail)).catch(({ message }) => {
    tell(message, "bad");
    return draw();
  });
});

document.addEventListener("keydown", (event) => {
  const saving = (event.ctrlKey || event.metaKey) && event.key === "s";
  const builder = event.key === "Enter" && event.target.closest(".condition input")?.parentElement;
  if (!saving && !builder) return;
  event.preventDefault();
  (builder ? builder.querySelector("button") : document.querySelector('[data-do="save"]')).click();
});

byId("rescue").hidden = !draft.shelved || draft.shelved.source === draft.text();
draft.onChange(drawSoon);
draw();
