// The steps of a run: thought, calls, decisions, observations, and the agents nested in them.

import { address, get } from "./api.js";
import { argsTable } from "./args.js";
import { h, redraw, redrawEach } from "./dom.js";
import { askFork } from "./fork.js";
import { badge, counted, dotted, duration, folded, number, runLink, when } from "./parts.js";

export const PAGE = 50;

const DECIDED = {
  approve: "Approved",
  edit: "Edited and approved",
  reject: "Rejected",
  respond: "Answered",
  settle: "Settled",
  retry: "Sent to run again",
  expire: "Expired",
};

export class Timeline {
  element = h("ol.timeline");
  #nested = new Map(); // by run id, so that one stays open when the step around it is redrawn

  async show(run) {
    const item = () => h("li.step", { tabindex: -1, "data-item": true });
    redrawEach(
      this.element,
      run.steps,
      (step) => step.number,
      item,
      (step) => this.step(run, step),
    );
    await this.refreshNested();
  }

  refreshNested() {
    return Promise.all([...this.#nested.values()].map((nested) => nested.refresh()));
  }

  step(run, step) {
    const tokens = step.input_tokens + step.output_tokens;
    const split = `${number(step.input_tokens)} in, ${number(step.output_tokens)} out`;
    const cost = tokens > 0 && h("span", { title: split }, counted(tokens, "token"));
    return [
      h(
        "header",
        h("h3", `Step ${number(step.number)}`),
        h("span.soft", dotted(cost, duration(step.seconds), step.model)),
        h(
          "button.quiet",
          { onclick: () => askFork(run.id, step), "aria-label": `Fork at step ${step.number}` },
          "Fork",
        ),
      ),
      step.task != null && step.task !== run.title && part("Task", folded("p", step.task)),
      step.thought && part("Thought", folded("p", step.thought)),
      step.reply && part("Reply", folded("pre.observation", step.reply)),
      step.problem && part("Problem", folded("p.notice", step.problem)),
      step.calls.map((call) => this.#call(call)),
      step.answer != null && part("Answer", folded("p", step.answer, 2000, 30)),
    ];
  }

  #call(call) {
    const sources = call.sources.map((source) => h("li", dotted(...Object.values(source))));
    return [
      part(
        "Call",
        h(
          "div.call",
          h(
            "div.tool",
            h("code", call.tool),
            call.seconds >= 0.001 && h("small.soft", duration(call.seconds)),
            badge(call.status),
          ),
          argsTable(call.args),
        ),
        call.nested.map((run) => this.#agent(run)),
      ),
      call.decisions.map((decision) => part("Decision", decided(decision))),
      call.observation != null &&
        part(
          "Observation",
          folded("pre.observation", call.observation || "(empty)"),
          sources.length > 0 && h("ul.sources.soft", { "aria-label": "Sources" }, sources),
          call.result &&
            h(
              "details",
              h("summary.soft", "What the tool returned"),
              folded("pre.observation", call.result),
            ),
        ),
    ];
  }

  #agent(run) {
    if (!this.#nested.has(run.id)) this.#nested.set(run.id, nestedAgent(run.id));
    const { element } = this.#nested.get(run.id);
    redraw(element.firstChild, run, () => [
      h("b", run.name),
      h("span.soft", counted(run.step_count, "step")),
      badge(run.status),
    ]);
    return element;
  }
}

function nestedAgent(id) {
  const timeline = new Timeline();
  const element = h(
    "details.nested",
    { ontoggle: () => dispatchEvent(new Event("changed")) },
    h("summary"),
    h("p.soft", "Nested run ", runLink(id)),
    timeline.element,
  );
  const refresh = async () =>
    element.open && element.isConnected && timeline.show(await get("run", { id }));
  return { element, refresh };
}

function part(label, ...children) {
  return h("div.part", h("span.label", label), h("div", children));
}

function decided({ kind, by, at, text, before, after }) {
  const was = new Map(before);
  const changes = after.filter(([name, json]) => was.get(name) !== json);
  return [
    h("p", h("b", DECIDED[kind] ?? kind), by && ` by ${by}`, h("span.soft", " · ", when(at))),
    text && kind !== "settle" && folded("p", text),
    changes.map(([name, json]) =>
      h(
        "p.change.text",
        `${name}: `,
        was.has(name) && [h("del", was.get(name)), " → "],
        h("ins", json),
      ),
    ),
  ];
}

/** Links to the steps that are not shown. `first` and `last` are those that are. */
export function stepPager(view, id, first, last, total) {
  if (first <= 1 && last >= total) return null;
  const to = (step) => ({ href: address(view, { id, step }) });
  const input = h("input", {
    type: "number",
    min: 1,
    max: total,
    required: true,
    placeholder: "Go to step",
    "aria-label": "Go to step",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = to(input.value).href;
  };
  return h(
    "nav.pager",
    { "aria-label": "Steps" },
    h("span.soft", `Steps ${number(first)}–${number(last)} of ${number(total)}`),
    h("form", { onsubmit }, input),
    first > 1 && h("a.button", to(Math.max(first - PAGE, 1)), "Earlier"),
    last < total && h("a.button", to(last + 1), "Later"),
    last < total && view === "run" && h("a.button", to(null), "Latest"),
  );
}
