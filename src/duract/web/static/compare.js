// A fork beside its original, from the step at which they part.

import { get, Refusal } from "./api.js";
import { h, redraw, redrawEach } from "./dom.js";
import { badge, counted, dotted, folded, runLink } from "./parts.js";
import { Cards } from "./pending.js";
import { outcome } from "./run.js";
import { PAGE, stepPager, Timeline } from "./steps.js";

const SIDES = ["Original", "Fork"];

export function compare({ id, step }) {
  const [title, heads, pager, rows] = [h("div"), h("div.sides"), h("div"), h("div.stack")];
  const [cards, timelines] = [new Cards({ runId: id }), SIDES.map(() => new Timeline())];

  async function refresh() {
    const { forked_from, forked_at } = await get("run", { id, count: 0 });
    if (!forked_from)
      throw new Refusal("This run is not a fork, so there is nothing to compare it with.", 404);
    const first = Number(step) || forked_at;
    const runs = await Promise.all([forked_from, id].map((id) => get("run", { id, first })));
    const total = Math.max(...runs.map((run) => run.step_count));
    const last = Math.min(first + PAGE - 1, total);
    const shared =
      forked_at > 1
        ? `They share the first ${counted(forked_at - 1, "step")}, and part`
        : "They part";

    redraw(title, runs[1].task, (task) => [
      folded("h1", task || "No task", 200, 2),
      h("p.soft.subtitle", `A fork beside its original. ${shared} at step ${forked_at}.`),
    ]);
    redraw(
      heads,
      runs.map((run) => ({ ...run, steps: null })),
      () => runs.map(head),
    );
    cards.show(runs[1].pending);
    if (!pager.contains(document.activeElement)) {
      redraw(
        pager,
        [last, total],
        () => total - forked_at >= PAGE && stepPager("compare", id, first, last, total),
      );
    }
    const pairs = Array.from({ length: last - first + 1 }, (_, index) =>
      runs.map((run) => run.steps[index]),
    );
    const cell = (step, side) =>
      step
        ? h(
            "div.step.panel",
            { "data-side": SIDES[side] },
            timelines[side].step({ ...runs[side], title: runs[side].task }, step),
          )
        : h("div.absent");
    const row = () => h("div.sides", { tabindex: -1, "data-item": true });
    redrawEach(
      rows,
      pairs,
      ([a, b]) => (a ?? b).number,
      row,
      (pair) => pair.map(cell),
    );
    await Promise.all(timelines.map((timeline) => timeline.refreshNested()));
    return { title: `${id} and ${forked_from}` };
  }

  return {
    element: h("div", h("div.heading", title), h("div.stack", cards.element, heads, pager, rows)),
    refresh,
  };
}

function head(run, side) {
  const tokens = run.input_tokens + run.output_tokens;
  return h(
    "section.side.stack",
    { "aria-label": SIDES[side] },
    h(
      "header",
      h("h2", SIDES[side]),
      badge(run.status),
      h(
        "span.soft",
        dotted(
          runLink(run.id),
          counted(run.step_count, "step"),
          tokens > 0 && counted(tokens, "token"),
        ),
      ),
    ),
    outcome(run, false),
  );
}
