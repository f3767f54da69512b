// A call's arguments, as pairs of a name and JSON text. No number is ever parsed here.

import { escaped, h } from "./dom.js";
import { field, textarea } from "./parts.js";

const isText = (json) => json.startsWith('"');

/** Whole, however long. Text is in quotes, so that "42" cannot pass for 42. */
export function argsTable(args) {
  if (!args.length) return h("p.args.soft", "No arguments");
  const value = (json) =>
    isText(json) ? h("dd.string", h("bdi", JSON.parse(json))) : h("dd.literal", json);
  return h(
    "dl.args",
    args.map(([name, json]) => [h("dt", name), value(json)]),
  );
}

/** `changes()` gives only what was changed, so the rest stays on the server exactly as it was. */
export function argsEditor(args) {
  const rows = args.map(([name, json]) => {
    const plain = isText(json) && escaped(JSON.parse(json)) === JSON.parse(json);
    const input = textarea(plain ? JSON.parse(json) : escaped(json), {
      class: "code",
      spellcheck: "false",
    });
    const start = input.value;
    return {
      element: field(name, input, plain ? "text" : "JSON"),
      change: () =>
        input.value !== start && [name, plain ? JSON.stringify(input.value) : input.value],
    };
  });
  const add = h("button.link", { type: "button" }, "Add an argument");
  add.onclick = () => {
    const [name, value] = [h("input.code"), textarea("", { class: "code" })];
    rows.push({ change: () => name.value && [name.value, value.value] });
    add.before(h("div.pair", field("Name", name), field("Value", value, "JSON")));
    name.focus();
  };
  return {
    element: h(
      "div.form",
      rows.map((row) => row.element),
      add,
    ),
    changes: () => Object.fromEntries(rows.map((row) => row.change()).filter(Boolean)),
  };
}
