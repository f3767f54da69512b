// The dialog that forks a run at a step.

import { address, post } from "./api.js";
import { argsEditor, argsTable } from "./args.js";
import { escaped, fill, h } from "./dom.js";
import { ask, field, textarea } from "./parts.js";

export function askFork(id, step) {
  const ways = [
    thought(step),
    ...step.calls.flatMap((call, index) => {
      const name = escaped(step.calls.length > 1 ? `${call.tool} (call ${index + 1})` : call.tool);
      return [args(call, name), observation(call, name)];
    }),
    again(),
  ];
  const choice = h(
    "select",
    ways.map((way) => h("option", way.label)),
  );
  const [body, model] = [h("div.form"), h("input", { placeholder: "The same model" })];
  choice.onchange = () => fill(body, ways[choice.selectedIndex].fields);
  choice.onchange();
  ask(`Fork at step ${step.number}`, {
    fields: [
      field("Change", choice),
      body,
      field("Model", model, "optional, such as openai:gpt-4o"),
      h(
        "p.soft",
        "The original stays as it is, and earlier calls are not repeated. The fork starts at once and its calls are real; those that need approval ask for it anew.",
      ),
    ],
    verb: "Fork and run",
    back: "Close",
    async send() {
      const change = ways[choice.selectedIndex].change();
      const fork = await post("fork", {
        id,
        step: step.number,
        model: model.value.trim() || null,
        ...change,
      });
      location.hash = address("compare", { id: fork.id });
    },
  });
  body.querySelector("textarea").focus();
}

function thought(step) {
  const input = textarea(step.thought, { required: true, class: "tall" });
  const fields = field("Thought", input, "the model then chooses its action afresh");
  return { label: "The thought", fields, change: () => ({ thought: input.value }) };
}

function args(call, name) {
  const editor = argsEditor(call.args);
  return {
    label: `The arguments of ${name}`,
    fields: editor.element,
    change: () => ({ call_id: call.id, args: editor.changes() }),
  };
}

function observation(call, name) {
  const input = textarea(call.observation ?? "", { class: "tall code" });
  return {
    label: `The observation of ${name}`,
    fields: [
      h("div.call", argsTable(call.args)),
      field("Observation", input, "the call does not run again"),
    ],
    change: () => ({ call_id: call.id, observation: input.value }),
  };
}

function again() {
  return { label: "Nothing: ask the model again", fields: null, change: () => ({}) };
}
