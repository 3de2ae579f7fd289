// A reply parser as it is often first written, for `yumina fuzz --command` to find fault with.
const DIRECTIVE = /\[([\w.-]+): (set|add|subtract|multiply|toggle|append|merge|push|delete|[-+*])? ?(.*?)\]/g;
const SIGNS = { "+": "add", "-": "subtract", "*": "multiply" };

function parse(reply) {
  const effects = [];
  const text = reply.replace(/<thinking>.*?<\/thinking>/gs, "").replace(DIRECTIVE, (all, path, op, operand) => {
    try {
      const value = operand ? JSON.parse(operand) : undefined;
      effects.push({ op: SIGNS[op] ?? op ?? "set", path: path.split("."), value });
      return "";
    } catch {
      return all;
    }
  });
  return { text: text.replace(/\n{3,}/g, "\n\n").trim(), effects };
}

const lines = require("node:readline").createInterface({ input: process.stdin });
lines.on("line", (line) => console.log(JSON.stringify(parse(JSON.parse(line).reply))));
