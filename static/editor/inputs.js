// Turns what is typed, chosen and ticked in the forms into edits.
import { edit, state } from "./draft.js";
import { draw } from "./draw.js";
import { jsonOrText, plain, text } from "./nodes.js";
import { fetchPage } from "./viewer.js";

const form = document.getElementById("form");
const lines = (typed) => typed.split("\n").map((line) => line.trim()).filter(Boolean);

function namedValue(line) {
  // A name may hold a colon, as long as a space follows the one that ends it.
  const [, name, value = ""] = line.match(/^(.+?): +(.*)$/) ?? line.match(/^(.+?)(?:[:=](.*))?$/);
  return [name.trim(), jsonOrText(value.trim())];
}

const writers = {
  text: (typed) => ({ op: "set", node: text(typed) }),
  plain: (typed) => ({ op: "set", node: plain(typed) }),
  value: (typed) => ({ op: "set", node: jsonOrText(typed) }),
  source: (typed, key) => writers[key === "value" ? "value" : "text"](typed),
  lines: (typed) => ({ op: "fill", value: lines(typed).map((line, position) => [position, plain(line)]) }),
  pairs: (typed) => ({ op: "fill", value: lines(typed).map(namedValue) }),
};

// Only a separator may be nothing but spaces.
const isEmpty = ({ value, dataset }) => (/\.(join|with)$/.test(dataset.key) ? value : value.trim()) === "";

form.addEventListener("input", async ({ target }) => {
  if (!target.dataset.as) return;
  const path = JSON.parse(target.dataset.path);
  if (target.dataset.as === "source") state.pinned = target.dataset.key;
  const own = isEmpty(target) ? { op: "blank" } : writers[target.dataset.as](target.value, path.at(-1));
  const mentions = JSON.parse(target.dataset.mentions ?? "[]").map(({ path, prefix }) => ({ op: "set", path, value: prefix + target.value }));
  edit([{ ...own, path }, ...mentions], target.id);
});

form.addEventListener("change", async ({ target }) => {
  if (target.dataset.as) {
    const path = JSON.parse(target.dataset.path);
    if (isEmpty(target) && path[0] !== "start") edit([{ op: "remove", path }], target.id);
    if (path[0] === "start" && !state.snapshots[state.page]) await fetchPage();
    return;
  }
  const chosen = target.selectedOptions?.[0].dataset.edits ?? target.dataset[target.checked ? "edits" : "undo"];
  if (!chosen) return;
  const edits = JSON.parse(chosen);
  const [{ op, path, value }] = edits;
  const box = target.closest(".source-box")?.querySelector("[data-as]");
  if (box) state.pinned = box.dataset.key.replace(/\w+$/, value);
  edit(edits);
  form.inert = op === "rename";
  await draw();
  if (box) document.getElementById(`source:${state.pinned}`)?.focus();
  if (path.at(-1) === "render") await fetchPage();
});
