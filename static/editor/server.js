// Asks the server about the draft, and tells the user what it says.
import { csrf, url } from "../js/app.js";
import { parsed, state, text } from "./draft.js";

let token = csrf;

function body(values) {
  const form = new FormData();
  const { snapshots, ...view } = state;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  for (const [name, value] of Object.entries({ ...view, zone, source: text(), unreadable: !parsed().readable, ...values })) {
    if (value !== undefined) form.set(name, value);
  }
  for (const snapshot of snapshots) form.append("snapshot", snapshot?.id ?? "");
  return form;
}

async function post(action, values) {
  const headers = { Accept: "application/json", "X-CSRF-Token": token };
  return fetch(url(`/editor/${action}`), { method: "POST", headers, body: body(values) }).catch(() => {
    throw new Error("Trawl cannot be reached. Your changes are still here.");
  });
}

/** Signing in again, in another tab, changes the token. */
async function renewToken() {
  const page = await (await fetch(url("/spiders/new"))).text();
  token = new DOMParser().parseFromString(page, "text/html").querySelector('meta[name="csrf"]').content;
}

export async function ask(action, values = {}) {
  let response = await post(action, values);
  if (response.status === 403) response = await renewToken().then(() => post(action, values));
  if (response.redirected) throw new Error("You are signed out. Sign in again in another tab, then carry on here.");
  const answer = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

const toast = document.getElementById("toast");
let fading;

/** Shows a message. Good news fades, and the rest stays until it is clicked or something else is done. */
export function tell(message = "", tone = "good") {
  // A dialog lies over everything else.
  (document.querySelector("dialog[open]") ?? document.querySelector("main")).append(toast);
  toast.className = message && `notice lines ${tone}`;
  toast.textContent = message;
  clearTimeout(fading);
  if (message && tone === "good") fading = setTimeout(tell, 5000);
}

toast.addEventListener("click", () => tell());
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  tell(event.reason.message, "bad");
});
