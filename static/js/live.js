// Keeps a page current. Its own URL streams its changing parts, and each is merged into the
// element of the same id, so that scroll, focus and typed text stay as they are.
import { localise } from "./times.js";

const merging = {
  callbacks: {
    beforeNodeMorphed: (old) => !old.matches?.("[data-keep], dialog[open], .menu[open]"),
    beforeAttributeUpdated: (name) => name !== "open",
  },
};

function merge(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localise(template.content);
  for (const part of [...template.content.children]) {
    const old = document.getElementById(part.id);
    if (old) Idiomorph.morph(old, part, merging);
  }
}

/** Listens until the server says that nothing more will change. */
export function watch() {
  const offline = document.getElementById("offline");
  let source, retry, warning, ended;

  function stop() {
    source?.close();
    clearTimeout(retry);
  }
  function connect() {
    stop();
    // Browsers allow six connections to a host, so a tab in the background gives up its own.
    if (ended || document.hidden) return;
    source = new EventSource(location.pathname + location.search);
    source.addEventListener("open", () => {
      warning = clearTimeout(warning);
      offline.hidden = true;
    });
    source.addEventListener("message", ({ data }) => merge(data));
    source.addEventListener("end", () => {
      ended = true;
      stop();
    });
    source.addEventListener("error", async () => {
      warning ??= setTimeout(() => (offline.hidden = false), 3000);
      // The browser retries a broken connection, but not a proxy's error page.
      if (source.readyState !== EventSource.CLOSED) return;
      retry = setTimeout(connect, 3000);
      // A redirect means that the session has ended.
      const page = await fetch(location.href, { redirect: "manual" }).catch(() => null);
      if (page?.type === "opaqueredirect") location.reload();
    });
  }

  // A form is its user's once they have changed it.
  document.addEventListener("input", ({ target }) => target.form?.setAttribute("data-keep", ""));
  document.addEventListener("visibilitychange", connect);
  addEventListener("pagehide", stop);
  connect();
}
