// Fetching can take a while, so the button says that it is at work.
const form = document.querySelector("form.paste");
document.addEventListener("submit", ({ submitter }) => submitter?.classList.add("waiting"));
addEventListener("pageshow", () => document.querySelector(".waiting")?.classList.remove("waiting"));

// A URL pasted on the overview needs no second click. One that a link from elsewhere brings does.
const { pathname, searchParams } = new URL(location);
if (searchParams.get("url") && document.referrer.startsWith(`${location.origin}/`)) {
  history.replaceState(null, "", pathname);
  form.requestSubmit(form.querySelector("button"));
}
