// CodeMirror, kept in step with a `Mirror` on the server, which answers all that it is asked.

import * as CM from "nicegui-codemirror";
import { stringEditing } from "json_strings";

// A message to the server may not pass 1 MB.
const PIECE = /[^]{1,50000}/gu;
const fromServer = CM.Annotation.define();

const isSecondHalf = (character) => /^[\udc00-\udfff]/.test(character);

/** The one change that makes a text into another. It splits no character. */
function difference(old, text) {
  let [from, oldEnd, end] = [0, old.length, text.length];
  while (from < oldEnd && from < end && old[from] === text[from]) from++;
  while (from < oldEnd && from < end && old[oldEnd - 1] === text[end - 1]) {
    [oldEnd, end] = [oldEnd - 1, end - 1];
  }
  if (isSecondHalf(old.charAt(from))) from--;
  if (isSecondHalf(old.charAt(oldEnd))) [oldEnd, end] = [oldEnd + 1, end + 1];
  return { from, to: oldEnd, insert: text.slice(from, end) };
}

/** The stretch of the old text that an update has changed, and what stands there now. */
function changeOf({ changes, startState, state }) {
  let [start, end] = [Infinity, 0];
  changes.iterChangedRanges((from, to) => ([start, end] = [Math.min(start, from), to]));
  if (isSecondHalf(startState.sliceDoc(start, start + 1))) start--;
  if (isSecondHalf(startState.sliceDoc(end, end + 1))) end++;
  const text = state.sliceDoc(start, end + state.doc.length - startState.doc.length);
  return { start, end, text: text.replace(/\p{Surrogate}/gu, "\ufffd") };
}

class Gap extends CM.WidgetType {
  constructor(className) {
    super();
    this.className = className;
  }
  toDOM() {
    const { className } = this;
    return Object.assign(document.createElement("span"), { className, textContent: "\xa0" });
  }
}

function decorationOf([from, to, className]) {
  return from < to
    ? CM.Decoration.mark({ class: className }).range(from, to)
    : CM.Decoration.widget({ widget: new Gap(className) }).range(from);
}

const setMarks = CM.StateEffect.define();
const marks = CM.StateField.define({
  create: () => CM.Decoration.none,
  update(old, { effects, changes }) {
    const given = effects.find((each) => each.is(setMarks));
    return given ? CM.Decoration.set(given.value.map(decorationOf), true) : old.map(changes);
  },
  provide: (field) => CM.EditorView.outerDecorations.from(field),
});

/** CodeMirror's own command is not exported. */
function openCompletions(view) {
  const key = new KeyboardEvent("keydown", { key: " ", keyCode: 32, ctrlKey: true });
  CM.runScopeHandlers(view, key, "editor");
}

function optionOf({ label, detail, text, cursor, continues }) {
  const apply = (view, _, from, to) => {
    view.dispatch({
      changes: { from, to, insert: text },
      selection: { anchor: from + cursor },
      userEvent: "input.complete",
      scrollIntoView: true,
    });
    if (continues) openCompletions(view);
  };
  return { label, detail, apply };
}

export default {
  template: "<div></div>",
  props: { text: String, isJson: Boolean, words: Object },
  emits: ["edit", "complete", "hover", "save"],

  async mounted() {
    [this.revision, this.serial, this.asked, this.waiting] = [0, 0, 0, new Map()];
    const completion = [{ autocomplete: this.complete }];
    this.editor = new CM.EditorView({
      doc: this.text,
      parent: this.$el,
      extensions: [
        CM.basicSetup,
        CM.themes.githubLight,
        CM.EditorView.lineWrapping,
        CM.keymap.of([CM.indentWithTab]),
        CM.EditorState.phrases.of(this.words),
        CM.EditorState.languageData.of(() => completion),
        CM.EditorView.updateListener.of(this.send),
        CM.hoverTooltip(this.hover, { hideOnChange: true }),
        marks,
      ],
    });
    window.addEventListener("keydown", this.saveOnKey);
    if (this.isJson) {
      const json = await CM.languages.find((each) => each.name === "JSON").load();
      this.editor.dispatch({ effects: CM.StateEffect.appendConfig.of([json, stringEditing]) });
    }
  },

  beforeUnmount() {
    window.removeEventListener("keydown", this.saveOnKey);
    this.editor.destroy();
  },

  methods: {
    /** It works wherever the focus is, as long as this editor is in view. */
    saveOnKey(event) {
      const isSave = (event.ctrlKey || event.metaKey) && event.key?.toLowerCase() === "s";
      if (isSave && this.isJson && this.$el.offsetParent) {
        event.preventDefault();
        this.$emit("save");
      }
    },

    send(update) {
      if (!update.docChanged || update.transactions[0].annotation(fromServer)) return;
      let { start, end, text } = changeOf(update);
      const pieces = text.match(PIECE) ?? [""];
      pieces.forEach((text, index) => {
        const [revision, serial] = [this.revision, ++this.serial];
        const isLast = index === pieces.length - 1;
        this.$emit("edit", { revision, serial, start, end, text, isLast });
        start = end = start + text.length;
      });
    },

    ask(what, question) {
      const id = ++this.asked;
      this.$emit(what, { id, ...question });
      return new Promise((resolve) => this.waiting.set(id, resolve));
    },

    async complete({ pos, explicit }) {
      const found = await this.ask("complete", { at: pos, isAskedFor: explicit });
      return found && { ...found, options: found.options.map(optionOf), filter: false };
    },

    async hover(_, pos, side) {
      const found = await this.ask("hover", { at: side < 0 ? Math.max(pos - 1, 0) : pos });
      const create = () => ({
        dom: Object.assign(document.createElement("div"), { textContent: found.text }),
      });
      return found && { pos, above: true, create };
    },

    isCurrent([revision, serial]) {
      return revision === this.revision && serial === this.serial;
    },

    // The server calls the rest.

    answer(stamp, id, found) {
      this.waiting.get(id)?.(this.isCurrent(stamp) ? found : null);
      this.waiting.delete(id);
    },

    replace(revision, text) {
      [this.revision, this.serial] = [revision, 0];
      this.editor.dispatch({
        changes: difference(this.editor.state.doc.toString(), text),
        annotations: [fromServer.of(true), CM.isolateHistory.of("full")],
      });
    },

    mark(stamp, given) {
      if (this.isCurrent(stamp)) this.editor.dispatch({ effects: setMarks.of(given) });
    },

    moveCursor(stamp, anchor) {
      if (!this.isCurrent(stamp)) return;
      const effects = CM.EditorView.scrollIntoView(anchor, { y: "center" });
      this.editor.dispatch({ selection: { anchor }, effects });
      this.editor.focus();
    },

    suggest() {
      this.editor.focus();
      openCompletions(this.editor);
    },
  },
};
