// What every page does. Pages work without it, apart from dialogs and live updates.
import { localise } from "./times.js";
import { watch } from "./live.js";

/** The token that every request other than GET carries, as X-CSRF-Token or _csrf. */
export const csrf = document.querySelector('meta[name="csrf"]').content;

/** Puts the path prefix before a path of the dashboard. */
export const url = (path) => document.querySelector('meta[name="prefix"]').content + path;

const clicks = {
  open: (id) => document.getElementById(id).showModal(),
  close: (_, button) => button.closest("dialog").close(),
  copy: async (_, button) => {
    const text = button.parentElement.querySelector("code");
    // Without HTTPS there is no clipboard, and the selection is left to copy.
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent);
  },
  setTheme: (theme) => {
    document.documentElement.dataset.theme = theme;
    document.cookie = `trawl_theme=${theme}; path=${url("/")}; max-age=31536000; samesite=lax`;
  },
};

document.addEventListener("click", ({ target }) => {
  const chose = target.closest(".menu > div .button");
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (chose || !menu.contains(target)) menu.open = false;
  }
  const button = target.closest("button");
  for (const [name, value] of Object.entries(button?.dataset ?? {})) clicks[name]?.(value, button);
});

document.addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector(".menu[open]");
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A menu opens towards the side that has room for it.
document.addEventListener("toggle", ({ target }) => {
  if (!target.matches(".menu[open]")) return;
  target.classList.toggle("from-left", target.getBoundingClientRect().right < target.lastElementChild.offsetWidth);
}, true);

// Live updates are shared between viewers, so the forms in them come without a token.
document.addEventListener("submit", ({ target }) => {
  if (target.elements._csrf) target.elements._csrf.value = csrf;
  // A download loads no new page to take the dialog away.
  if (target.matches("[data-download]")) target.closest("dialog").close();
});


localise(document);
setInterval(() => localise(document), 20_000);
if ("live" in document.body.dataset) watch();
