// One run: what waits, its timeline, its graph and its controls.

import { address, download, get, post } from "./api.js";
import { fill, h, redraw } from "./dom.js";
import { graph } from "./graph.js";
import { ask, badge, dotted, empty, folded, number, runLink, when } from "./parts.js";
import { Cards } from "./pending.js";
import { stepPager, Timeline } from "./steps.js";

const FORMATS = [
  ["JSON", "json", "json"],
  ["Markdown", "markdown", "md"],
  ["HTML", "html", "html"],
];

export function run({ id, step }) {
  const [cards, timeline] = [new Cards({ runId: id }), new Timeline()];
  const [title, controls, notices, pager, tail] = [
    h("div"),
    h("div.buttons"),
    h("div.stack"),
    h("div"),
    h("div"),
  ];
  const [drawing, figures, links] = [h("div"), h("dl.facts"), h("div.stack")];
  const refusal = h("p.notice.bad", { role: "alert", hidden: true });

  const attempt = (action) => () => {
    refusal.hidden = true;
    action().catch((error) => (fill(refusal, error.message).hidden = false));
  };

  async function refresh() {
    const run = await get("run", { id, first: step });
    const {
      task,
      name,
      status,
      request,
      parent,
      parent_is_run,
      forked_from,
      forked_at,
      steps,
      step_count,
    } = run;
    const isIdle = run.pending.length === 0 && !run.resuming;
    const following = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 8;
    redraw(
      title,
      { id, task, name, status, request, parent, parent_is_run, forked_from, forked_at },
      heading,
    );
    redraw(controls, { id, status, request, isIdle }, (data) => buttons(data, attempt));
    redraw(notices, [status, run.note, run.error, run.answer, run.stopped, isIdle], () =>
      outcome(run, isIdle),
    );
    cards.show(run.pending);
    const shown = [steps[0]?.number ?? 1, steps.at(-1)?.number ?? 0, step_count];
    if (!pager.contains(document.activeElement))
      redraw(pager, shown, () => steps.length > 0 && stepPager("run", id, ...shown));
    redraw(tail, [run.node, status, shown, isIdle], () => ending(run, cards));
    redraw(drawing, [run.node, status], () => graph(run.node, status));
    redraw(figures, [step_count, run.input_tokens, run.output_tokens, run.updated], () =>
      facts(run),
    );
    redraw(links, run.forks, (forks) => related(id, forks, attempt));
    await timeline.show({
      ...run,
      title: steps[0]?.number === 1 && steps[0].task === task ? task : null,
    });
    if (following && status === "running") scrollTo(0, document.body.scrollHeight);
    return { title: id };
  }

  const element = h(
    "div",
    h("div.heading", title, controls),
    h(
      "div.columns",
      h("div.stack", refusal, notices, cards.element, pager, timeline.element, tail),
      h("aside.panel", drawing, figures, links),
    ),
  );
  return { element, refresh };
}

function heading(run) {
  const fork = run.forked_from && [
    "forked from ",
    runLink(run.forked_from),
    ` at step ${run.forked_at}`,
  ];
  return [
    folded("h1", run.task || "No task", 200, 2),
    h(
      "p.soft.subtitle",
      badge(run.status),
      " ",
      dotted(
        h("code", run.id),
        run.name !== "agent" && run.name,
        run.parent && [
          "nested in ",
          run.parent_is_run ? runLink(run.parent) : h("code", run.parent),
        ],
        fork,
        fork && h("a", { href: address("compare", { id: run.id }) }, "Compare"),
        run.request && h("b", `will ${run.request} before its next call`),
      ),
    ),
  ];
}

function buttons({ id, status, request, isIdle }, attempt) {
  const cancel = () =>
    ask("Cancel this run?", {
      fields: h(
        "p",
        "Calls that have not begun are withdrawn, here and in nested runs. A call in progress finishes. A cancelled run can be forked, but not resumed.",
      ),
      verb: "Cancel the run",
      tone: "danger",
      back: "Keep it",
      send: () => post("cancel", { id }),
    });
  const canResume =
    ["paused", "failed"].includes(status) || (isIdle && ["waiting", "crashed"].includes(status));
  return [
    canResume && h("button.primary", { onclick: attempt(() => post("resume", { id })) }, "Resume"),
    ["running", "waiting"].includes(status) &&
      !request &&
      h("button", { onclick: attempt(() => post("pause", { id })) }, "Pause"),
    !["done", "cancelled"].includes(status) &&
      request !== "cancel" &&
      h("button", { onclick: cancel }, "Cancel"),
  ];
}

/** What came of the run, or why it stands still. */
export function outcome(run, isIdle) {
  const still = {
    paused: "Paused. Resume carries it on from where it stopped.",
    waiting: "Nothing waits for a decision now. It goes on when it is resumed.",
    crashed:
      "Its runner stopped without a word. Resume carries it on, and repeats no finished call.",
  };
  const limit = run.stopped && ` (forced by the limit on ${run.stopped})`;
  return [
    run.note && h("p.notice.text", { role: "status" }, run.note),
    !run.note && isIdle && still[run.status] && h("p.notice", still[run.status]),
    run.error && h("p.notice.bad.text", run.error),
    run.answer != null &&
      h("section.answer", h("span.label", "Answer", limit), folded("p", run.answer, 1200, 12)),
  ];
}

function ending({ id, status, node, steps, step_count, pending }, cards) {
  if (!steps.length && step_count) {
    return empty(
      "No such step",
      h("p", h("a", { href: address("run", { id }) }, "Show the latest steps")),
    );
  }
  const next = steps.at(-1)?.number + 1;
  if (next <= step_count) {
    return h("p.onward", h("a", { href: address("run", { id, step: next }) }, "Later steps →"));
  }
  if (pending.length && steps.length > 3) {
    const onclick = () => cards.element.querySelector(".card:not([data-state])")?.focus();
    return h("p.onward", h("button.link", { onclick }, "Go to what is waiting ↑"));
  }
  if (status === "running" && node === "reason")
    return h("p.soft.thinking", "The model is thinking…");
  return (
    !step_count && empty("No steps yet", h("p", "The first appears when the model has replied."))
  );
}

function facts(run) {
  return [
    ["Steps", number(run.step_count)],
    ["Tokens in", number(run.input_tokens)],
    ["Tokens out", number(run.output_tokens)],
    ["Started", when(run.created)],
    ["Updated", when(run.updated)],
  ].map(([name, value]) => [h("dt", name), h("dd", value)]);
}

function related(id, forks, attempt) {
  const fork = (run) =>
    h(
      "li",
      h(
        "a",
        { href: address("compare", { id: run.id }) },
        h("code", run.id),
        ` at step ${run.forked_at}`,
      ),
      badge(run.status),
    );
  const save = ([label, format, suffix]) =>
    h("button.link", { onclick: attempt(() => download(id, format, suffix)) }, label);
  return [
    forks.length > 0 && h("div", h("span.label", "Forks"), h("ul.forks", forks.map(fork))),
    h("div", h("span.label", "Export"), h("p", dotted(...FORMATS.map(save)))),
  ];
}
