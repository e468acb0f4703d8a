// Makes YAML nodes in the style that Trawl itself writes. Every scalar is kept as text, with its
// quotes or without, so that no number loses a digit on the way through.
import { isMap, isScalar, isSeq, Pair, parseDocument, Scalar, visit, YAMLMap, YAMLSeq } from "./vendor/yaml.js";

export const parse = (source) => parseDocument(source, { schema: "failsafe", uniqueKeys: false });

const needsNoQuotes = /^(?!(true|false|null)$)[\p{L}_]([\p{L}\p{N}_./() -]*[\p{L}\p{N}_/)])?$/iu;
const webAddress = /^https?:\/\/[\w./?=&%+~:@-]*[\w/=]$/;
const longestLine = 140;
const measure = /^-?\d[\w.]*$/;

const scalar = (value, type) => Object.assign(new Scalar(value), { type });
export const nothing = () => scalar("null", Scalar.PLAIN);
export const isNothing = (node) => !node || (isScalar(node) && node.type === Scalar.PLAIN && /^(~|null|)$/i.test(node.value));

/** Text that reads back as text. */
export function text(typed) {
  // Versions of YAML disagree on whether these break a line.
  const value = typed.replace(/[\u0085\u2028\u2029]/g, "\n");
  if (needsNoQuotes.test(value) || webAddress.test(value)) return scalar(value, Scalar.PLAIN);
  if (/^\S.*\n/.test(value)) return scalar(value, Scalar.BLOCK_LITERAL);
  return scalar(value, /["\\]/.test(value) && !/\p{C}/u.test(value) ? Scalar.QUOTE_SINGLE : Scalar.QUOTE_DOUBLE);
}

/** A number, a size or a duration. */
export const plain = (value) => (measure.test(value.trim()) ? scalar(value.trim(), Scalar.PLAIN) : text(value));

/** JSON if it is, and otherwise text. */
export function jsonOrText(typed) {
  try {
    JSON.parse(typed);
  } catch {
    return text(typed);
  }
  const document = parse(typed.replace(/\s*\n\s*/g, " "));
  restyle(document);
  return document.contents;
}

/** A value that came from the server. */
export function fromValue(value) {
  if (typeof value === "string") return text(value);
  if (value === null || typeof value !== "object") return scalar(String(value), Scalar.PLAIN);
  return Array.isArray(value) ? list(value.map(fromValue)) : object(Object.entries(value).map(([key, inner]) => [key, fromValue(inner)]));
}

export const list = (nodes = []) => layOut(Object.assign(new YAMLSeq(), { items: nodes }));
export const pair = (key, node) => new Pair(text(key), node);
export const object = (entries = []) => layOut(Object.assign(new YAMLMap(), { items: entries.map((entry) => pair(...entry)) }));

const valuesOf = (node) => (isMap(node) ? node.items.map(({ value }) => value) : node.items);

function fitsOneLine(node) {
  if (!isMap(node) && !isSeq(node)) return node?.type !== Scalar.BLOCK_LITERAL;
  const values = valuesOf(node);
  const simple = values.length <= 12 && values.every((inner) => !(isSeq(node) && isMap(inner)) && fitsOneLine(inner));
  return simple && JSON.stringify(node).length <= longestLine;
}

const layOut = (node) => Object.assign(node, { flow: fitsOneLine(node) });

/** Spreads a list or an object over several lines once it has outgrown one. */
export function loosen(node) {
  if (node.flow && !fitsOneLine(node)) node.flow = false;
}

/** Turns JSON into YAML as a person would write it. */
export function restyle(document) {
  visit(document, {
    Scalar: (_, node) => void (node.type === Scalar.QUOTE_DOUBLE && (node.type = text(node.value).type)),
    Collection: (_, node) => void layOut(node),
  });
}
