// The line that is being written. It belongs to one tab, and the server never sets it, so no key
// is lost between sending a line and hearing back.

const KEY = "yumina-line";
// A longer line may not reach the server, so it stays in its box.
const SURE_TO_ARRIVE = 150_000;

export default {
  template: `<textarea v-model="line" :placeholder="hint" rows="2" @keydown.enter.exact="onEnter" />`,
  props: { hint: String, isBusy: Boolean },
  emits: ["send"],
  data: () => ({ line: sessionStorage.getItem(KEY) ?? "" }),
  watch: {
    line: (line) => sessionStorage.setItem(KEY, line),
  },
  methods: {
    onEnter(event) {
      // An input method uses Enter too, to take the characters that it offers.
      if (event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      this.send();
    },
    send() {
      if (this.isBusy || !this.line.trim() || !window.socket.connected) return;
      this.$emit("send", { line: this.line.replace(/\p{Surrogate}/gu, "\ufffd") });
      if (this.line.length <= SURE_TO_ARRIVE) this.line = this.$el.value = "";
    },
    giveBack(line) {
      if (!this.line.startsWith(line)) this.line = [line, this.line].filter(Boolean).join("\n");
    },
    focus() {
      this.$el.focus();
    },
  },
};
