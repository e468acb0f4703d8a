// Pointing at the fetched page. A pane of glass over the frame takes the pointer, so the page itself is
// never clicked, and nothing depends on events inside a frame that may run no script.
const byId = (id) => document.getElementById(id);
const frame = document.querySelector("#screen iframe");
const glass = byId("glass");
const usualAdvice = byId("advice").textContent;

let hovered, aiming, lastKey = "", lastTouch;

const scale = () => frame.getBoundingClientRect().width / frame.offsetWidth;

function under({ clientX, clientY }) {
  if (!frame.dataset.ready) return null;
  const { x, y } = frame.getBoundingClientRect();
  return frame.contentDocument.elementFromPoint((clientX - x) / scale(), (clientY - y) / scale());
}

const pickable = (event) => under(event)?.closest("[data-trawl]:not(html, body)");

function hover(element) {
  hovered?.removeAttribute("data-trawl-hover");
  hovered = element;
  hovered?.setAttribute("data-trawl-hover", "");
  byId("hovered").textContent = element ? [element.localName, ...element.classList].slice(0, 3).join(".") : "";
}

/** Scrolls the innermost thing under the pointer that can still move, or else the dashboard. */
function scroll(event, left, top) {
  for (let element = under(event); element; element = element.parentElement) {
    const { scrollLeft, scrollTop } = element;
    element.scrollBy({ left: left / scale(), top: top / scale(), behavior: "instant" });
    if (element.scrollLeft !== scrollLeft || element.scrollTop !== scrollTop) return;
  }
  scrollBy(0, top);
}

/** Makes the next click on the page set the selector of a button's owner. With none, clicks make fields again. */
export function aim(button) {
  aiming = button?.dataset.path === aiming ? undefined : button?.dataset.path;
  byId("viewer").classList.toggle("aiming", Boolean(aiming));
  byId("advice").textContent = aiming ? "Now click what this selector should find. Escape cancels." : usualAdvice;
  if (aiming) byId("viewer").scrollIntoView({ block: "nearest" });
}

glass.addEventListener("click", (event) => {
  const node = pickable(event)?.dataset.trawl;
  if (node) document.dispatchEvent(new CustomEvent("pick", { detail: { node, path: aiming, near: lastKey } }));
  aim();
});
glass.addEventListener("wheel", (event) => {
  if (event.ctrlKey) return;
  event.preventDefault();
  scroll(event, event.deltaX, event.deltaY);
  hover(pickable(event));
}, { passive: false });
glass.addEventListener("pointerdown", (event) => (lastTouch = event));
glass.addEventListener("pointermove", (event) => {
  if (event.pointerType !== "touch") return hover(pickable(event));
  scroll(event, lastTouch.screenX - event.screenX, lastTouch.screenY - event.screenY);
  lastTouch = event;
});
glass.addEventListener("pointerleave", () => hover());
addEventListener("keydown", ({ key }) => key === "Escape" && aim());
byId("form").addEventListener("focusin", ({ target }) => (lastKey = target.closest("[data-key]")?.dataset.key ?? lastKey));
