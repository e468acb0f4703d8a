// Shows the server's UTC times in the viewer's zone.
const formatter = (options) => new Intl.DateTimeFormat(undefined, options);
const exact = formatter({ dateStyle: "full", timeStyle: "long" });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const units = [["day", 86400], ["hour", 3600], ["minute", 60]];

const formats = {
  full: formatter({ dateStyle: "medium", timeStyle: "short" }).format,
  clock: formatter({ timeStyle: "medium" }).format,
  relative(date) {
    const seconds = (date - Date.now()) / 1000;
    if (Math.abs(seconds) > 14 * 86400) return formats.full(date);
    const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size) ?? [];
    if (unit) return relative.format(Math.round(seconds / size), unit);
    return seconds > 5 ? "in under a minute" : "just now";
  },
};

let cron, loading;

function inWords(expression) {
  // The library loads only on a page that has an expression.
  loading ??= import("../editor/vendor/cronstrue.js").then((module) => {
    cron = module.default;
    localise(document);
  });
  try {
    return cron?.toString(expression, { use24HourTimeFormat: true, verbose: true }) ?? expression;
  } catch {
    return expression;
  }
}

/** Rewrites the times and schedules below root, and completes URLs with the address that the viewer uses. */
export function localise(root) {
  for (const time of root.querySelectorAll("time[data-format]")) {
    const date = new Date(time.dateTime);
    const text = formats[time.dataset.format](date);
    if (time.textContent !== text) time.textContent = text;
    time.title = exact.format(date);
  }
  for (const schedule of root.querySelectorAll('[data-cron]:not([data-cron=""])')) schedule.textContent = inWords(schedule.dataset.cron);
  for (const code of root.querySelectorAll("code[data-absolute]")) {
    if (code.textContent.startsWith("/")) code.textContent = location.origin + code.textContent;
  }
}
