// Inside a JSON string, what is typed or pasted is the string's text, and is escaped on the way in.
// This cannot wait for the server: the next key must already see its result.

import * as CM from "nicegui-codemirror";

const PARSE_MS = 200;
const STRING_NODES = ["String", "PropertyName"];
const ESCAPE = /\\(?:u[0-9a-fA-F]{4}|.)/g;
const AFTER_A_STRING = /^[\s,:}\]，：]/;

const escaped = (text) => JSON.stringify(text).slice(1, -1);

/** The string whose quotes are around a range, or null. */
function stringAround(state, from, to = from) {
  const end = state.doc.lineAt(to).to;
  const tree = CM.ensureSyntaxTree(state, end, PARSE_MS) ?? CM.syntaxTree(state);
  const node = tree.resolveInner(from, 1);
  return STRING_NODES.includes(node.name) && node.from < from && to < node.to ? node : null;
}

/** Where the string starts that the author has opened by typing a quote, while the cursor is near. */
const setOpened = CM.StateEffect.define();
const opened = CM.StateField.define({
  create: () => null,
  update(start, transaction) {
    const effect = transaction.effects.find((each) => each.is(setOpened));
    if (effect) return effect.value;
    const hasMoved = transaction.selection && !transaction.docChanged;
    if (start === null || (hasMoved && transaction.isUserEvent("select"))) return null;
    return transaction.changes.mapPos(start, 1);
  },
});

function insert(view, from, to, text, { cursor = from + text.length, effects } = {}) {
  view.dispatch({
    changes: { from, to, insert: text },
    selection: { anchor: cursor },
    effects,
    userEvent: "input.type",
    scrollIntoView: true,
  });
  return true;
}

/** A quote at the end of a string that was just opened closes it, unless it ends a quotation. */
function closesString(state, string, at) {
  const inner = state.sliceDoc(string.from, at).match(ESCAPE) ?? [];
  const isQuoting = inner.filter((each) => each === '\\"').length % 2 === 1;
  return state.field(opened) === string.from && at === string.to - 1 && !isQuoting;
}

/** If words follow the quote that closed such a string, that quote was a part of its text. */
function reopen(view, from, to, text) {
  const start = view.state.field(opened);
  if (start === null || AFTER_A_STRING.test(text)) return false;
  const string = stringAround(view.state, start + 1);
  if (!string || from < string.to) return false;
  const between = view.state.sliceDoc(string.to, from);
  if (!/^ *$/.test(between)) return false;
  const inside = escaped(`"${between}${text}`);
  return insert(view, string.to - 1, to, `${inside}"`, { cursor: string.to - 1 + inside.length });
}

function type(view, from, to, text) {
  if (view.composing || view.state.selection.ranges.length > 1) return false;
  const string = stringAround(view.state, from, to);
  if (string && text === '"' && from === to && closesString(view.state, string, from)) {
    view.dispatch({ selection: { anchor: string.to } });
    return true;
  }
  if (string) return insert(view, from, to, escaped(text));
  if (reopen(view, from, to, text)) return true;
  const line = view.state.doc.lineAt(from);
  const quotes = line.text.replace(ESCAPE, "").split('"').length - 1;
  if (text !== '"' || from !== to || quotes % 2 === 1) return false;
  return insert(view, from, to, '""', { cursor: from + 1, effects: setOpened.of(from) });
}

function breakLine(view) {
  const { from, to } = view.state.selection.main;
  return stringAround(view.state, from, to) !== null && insert(view, from, to, escaped("\n"));
}

function escapePasted(transaction) {
  const isPasted = ["input.paste", "input.drop", "move.drop"].some((each) =>
    transaction.isUserEvent(each),
  );
  if (!isPasted) return transaction;
  const escapes = [];
  transaction.changes.iterChanges((oldFrom, oldTo, from, to, inserted) => {
    const text = inserted.toString();
    if (escaped(text) !== text && stringAround(transaction.startState, oldFrom, oldTo)) {
      escapes.push({ from, to, insert: escaped(text) });
    }
  });
  return escapes.length ? [transaction, { changes: escapes, sequential: true }] : transaction;
}

/** What is copied from inside a string is its text, so pasting it does not escape it twice. */
function unescapeCopied(text, state) {
  const { from, to, empty } = state.selection.main;
  if (empty || !stringAround(state, from, to)) return text;
  try {
    return JSON.parse(`"${text}"`);
  } catch {
    return text;
  }
}

/** The cursor passes over an escape, and Backspace removes it, as one character. */
const escapeMatcher = new CM.MatchDecorator({
  regexp: /\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])/g,
  decoration: CM.Decoration.mark({ class: "escape" }),
  maxLength: Infinity,
});
const wholeEscapes = CM.ViewPlugin.define(
  (view) => ({
    marks: escapeMatcher.createDeco(view),
    update(update) {
      if (update.docChanged || update.viewportChanged) {
        this.marks = escapeMatcher.createDeco(update.view);
      }
    },
  }),
  {
    decorations: (plugin) => plugin.marks,
    provide: (plugin) =>
      CM.EditorView.atomicRanges.of((view) => view.plugin(plugin)?.marks ?? CM.Decoration.none),
  },
);

export const stringEditing = [
  opened,
  wholeEscapes,
  CM.Prec.highest(CM.EditorView.inputHandler.of(type)),
  CM.Prec.high(CM.keymap.of([{ key: "Enter", run: breakLine, shift: breakLine }])),
  CM.EditorState.transactionFilter.of(escapePasted),
  CM.EditorView.clipboardOutputFilter.of(unescapeCopied),
];
