// Makes the forms' edits in the YAML text, and leaves its comments and the rest of it as they are.
import { isAlias, isMap, isScalar, isSeq, visit } from "./vendor/yaml.js";
import { fromValue, isNothing, list, loosen, nothing, object, pair, parse, restyle, text } from "./nodes.js";

// The key that plain text stands for, by the key that it is written under.
const shorthands = { start: "url", each: "css", fields: "name", postprocess: "use", startup: "use", tasks: "use", items: "use" };
const shorthandAt = (path) => shorthands[path.findLast((step) => typeof step === "string")];
const pairOf = (map, key) => map.items.find((item) => item.key?.value === key);

export class Patch {
  constructor(source) {
    this.source = source;
    this.document = parse(source);
    const root = this.document.contents;
    this.readable = this.document.errors.length === 0 && (isNothing(root) || isMap(root));
  }

  /** The text at a path, with a line for each entry of a list. */
  typed(path) {
    const node = this.find(path);
    return (isSeq(node) ? node.items : [node]).filter((entry) => isScalar(entry) && !isNothing(entry)).join("\n");
  }

  /** Gives the text after the edits. An edit has a value from the server, or else a node. */
  apply(edits) {
    if (isNothing(this.document.contents)) this.document.contents = object();
    if (this.document.contents.flow) restyle(this.document);
    for (const { op, path, value, node } of edits) {
      this[op](path, node ?? value);
      this.layOut(path);
    }
    const written = this.document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
    return (this.source = realign(written, this.source));
  }

  set(path, value) {
    const node = isScalar(value) || isMap(value) || isSeq(value) ? value : fromValue(value);
    const above = path.slice(0, -1);
    const key = path.at(-1);
    // A shorthand stays one.
    if (key === shorthandAt(above) && isScalar(this.find(above))) this.set(above, isNothing(node) ? text("") : node);
    else this.put(this.reach(above, key), key, node);
  }

  /** Empties a value, but keeps its place for what is typed next. */
  blank(path) {
    this.set(path, nothing());
  }

  remove(path) {
    const above = path.slice(0, -1);
    const key = path.at(-1);
    if (isNothing(this.find(above))) return;
    const holder = this.reach(above, key);
    const entry = isMap(holder) ? pairOf(holder, key) : holder.items[key];
    // A key with a comment stays for the comment's sake, and one that is merged in must be overruled.
    if (isMap(holder) && (entry?.value?.comment || entry?.key.commentBefore || this.inherited(holder, key))) return this.blank(path);
    holder.items = holder.items.filter((item) => item !== entry);
    const emptied = holder.items.length === 0 && typeof above.at(-1) === "string" && above.at(-1) !== "render";
    if (emptied) this.remove(above);
  }

  add(path, values) {
    const holder = this.reach(path, 0);
    holder.items = holder.items.concat(values.map(fromValue));
  }

  copy(path, from) {
    this.set(path, copyOf(this.find(from)));
  }

  move(path, to) {
    const { items } = this.reach(path.slice(0, -1), 0);
    items.splice(to, 0, ...items.splice(path.at(-1), 1));
  }

  rename(path, key) {
    const above = path.slice(0, -1);
    if (isNothing(this.find(above)) || key === path.at(-1)) return;
    const holder = this.reach(above, key);
    const entry = pairOf(holder, path.at(-1));
    if (!entry) return;
    holder.items = holder.items.filter((item) => item !== pairOf(holder, key));
    entry.key.value = key;
  }

  include(path, word) {
    if (!this.reach(path, 0).items.some(({ value }) => value === word)) this.add(path, [word]);
  }

  exclude(path, word) {
    const position = isNothing(this.find(path)) ? -1 : this.reach(path, 0).items.findIndex(({ value }) => value === word);
    if (position >= 0) this.remove([...path, position]);
  }

  /** Makes a list or an object hold just these entries. Those that stay keep their comments. */
  fill(path, entries) {
    const holder = this.reach(path, entries[0][0]);
    const keys = entries.map(([key]) => key);
    holder.items = holder.items.filter((item, position) => keys.includes(isMap(holder) ? item.key.value : position));
    for (const [key, node] of entries) this.put(holder, key, node);
  }

  /** Finds a node without changing anything. */
  find(path) {
    return path.reduce((node, key) => (key === 0 && !isSeq(node) ? node : this.child(node, key)), this.document.contents);
  }

  child(holder, key) {
    const own = isMap(holder) ? pairOf(holder, key)?.value : holder?.items?.[key];
    return isAlias(own) ? own.resolve(this.document) : (own ?? this.inherited(holder, key));
  }

  inherited(holder, key) {
    const merged = isMap(holder) && pairOf(holder, "<<") && this.child(holder, "<<");
    const sources = isSeq(merged) ? merged.items.map((_, position) => this.child(merged, position)) : [merged];
    return sources.filter(isMap).map((source) => this.child(source, key)).find(Boolean);
  }

  /** Gives the list or object at a path, ready to take the key. It makes what is missing, spells out
   * shorthands, and copies what an alias shares, so that an edit changes one place only. */
  reach(path, key) {
    if (path.length === 0) return this.document.contents;
    const holder = this.reach(path.slice(0, -1), path.at(-1));
    const own = holder.get(path.at(-1), true);
    const found = this.child(holder, path.at(-1));
    const node = expand(found === own ? own : copyOf(found), path, key);
    if (node !== own) this.put(holder, path.at(-1), node);
    return node;
  }

  put(holder, key, node) {
    const entry = isMap(holder) ? pairOf(holder, key) : undefined;
    const old = entry ? entry.value : holder.items[key];
    for (const kept of ["comment", "commentBefore", "spaceBefore", "anchor"]) {
      if (old?.[kept] && old !== node) [node[kept], old[kept]] = [old[kept], undefined];
    }
    if (entry) entry.value = node;
    else if (isMap(holder)) holder.items.push(pair(key, node));
    else holder.items[Math.min(key, holder.items.length)] = node;
  }

  layOut(path) {
    this.document.contents.flow = false;
    for (let depth = path.length; depth > 0; depth--) {
      const node = this.document.getIn(path.slice(0, depth), true);
      // A top-level key that the forms made starts out over several lines.
      if (node?.items && depth === 1 && !node.range) node.flow = false;
      if (node?.items) loosen(node);
    }
  }
}

function copyOf(node) {
  const copy = node?.clone();
  if (copy) visit(copy, { Node: (_, inner) => void delete inner.anchor });
  return copy;
}

function expand(node, path, key) {
  if (typeof key === "string") {
    if (isMap(node)) return node;
    return object(isScalar(node) && !isNothing(node) && shorthandAt(path) ? [[shorthandAt(path), node]] : []);
  }
  if (isSeq(node)) return node;
  if (isNothing(node)) return list();
  const headings = path[0] === "feeds" && path.at(-1) === "fields" && isMap(node) && !(node.has("name") && node.has("as") && node.items.length === 2);
  return list(headings ? node.items.map((item) => object([["name", item.key], ["as", item.value]])) : [node]);
}

/** Puts back the spaces that lined up the comments of unchanged lines. */
function realign(written, original) {
  const lines = new Set(original.split("\n"));
  const spaced = new Map([...lines].map((line) => [line.replace(/(\S) {2,}#/, "$1 #"), line]));
  return written.split("\n").map((line) => (lines.has(line) ? line : (spaced.get(line) ?? line))).join("\n");
}
