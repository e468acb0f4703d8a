// The YAML tab. CodeMirror is loaded when the tab is first opened.
import { replace, text } from "./draft.js";

const host = document.getElementById("yaml");
let loading, cm, view;

const theme = {
  "&": { height: "100%", color: "var(--text)", fontSize: "0.8125rem" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "0.75rem 0", caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-activeLine": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: "var(--sunken)" },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line-strong)", maxWidth: "30rem" },
};

async function load() {
  cm = await import("./vendor/codemirror.js");
  const colours = cm.HighlightStyle.define([
    { tag: cm.tags.propertyName, color: "var(--accent)" },
    { tag: [cm.tags.string, cm.tags.special(cm.tags.string)], color: "var(--good)" },
    { tag: cm.tags.comment, color: "var(--muted)", fontStyle: "italic" },
    { tag: [cm.tags.separator, cm.tags.punctuation], color: "var(--muted)" },
    { tag: [cm.tags.labelName, cm.tags.typeName], color: "var(--second)" },
  ]);
  view = new cm.EditorView({
    // In a shadow root CodeMirror adopts its styles, which the content policy allows. It forbids a style element.
    parent: host.attachShadow({ mode: "open" }),
    doc: text(),
    extensions: [
      cm.lineNumbers(), cm.highlightActiveLine(), cm.history(), cm.lintGutter(), cm.yaml(), cm.syntaxHighlighting(colours),
      cm.keymap.of([...cm.defaultKeymap, ...cm.historyKeymap]), cm.EditorView.lineWrapping, cm.EditorView.theme(theme),
      cm.EditorView.contentAttributes.of({ "aria-label": "The definition as YAML", tabindex: "0" }),
      cm.EditorView.updateListener.of((update) => update.docChanged && replace(update.state.doc.toString(), "yaml")),
    ],
  });
}

const lineAt = (number) => view.state.doc.line(Math.min(Math.max(number, 1), view.state.doc.lines));

/** Shows the draft's text, with the listed problems at their lines. */
export async function showYAML(shown) {
  host.hidden = !shown;
  if (!shown) return;
  await (loading ??= load());
  if (view.state.doc.toString() !== text()) view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text() } });
  const problems = [...document.querySelectorAll("#problems [data-line]")].map(({ dataset }) => {
    const line = lineAt(Number(dataset.line));
    return { from: line.to - line.text.trimStart().length, to: line.to, severity: "error", message: dataset.message };
  });
  view.dispatch(cm.setDiagnostics(view.state, problems));
}

export function goToLine(number) {
  view.dispatch({ selection: { anchor: lineAt(number).to }, scrollIntoView: true });
  view.focus();
}
