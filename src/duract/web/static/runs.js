// The list of runs, with its filter and search.

import { address, get } from "./api.js";
import { h, redraw, redrawEach } from "./dom.js";
import { badge, counted, dotted, empty, number, when } from "./parts.js";

const STATUSES = ["running", "waiting", "paused", "crashed", "failed", "cancelled", "done"];
const PAGE = 50;

export function runs({ status = "", search = "", offset = 0 }) {
  const wanted = { status, search, offset: Number(offset) || 0 };
  const [filters, list, rest] = [
    h("div.filters", { role: "group", "aria-label": "Status" }),
    h("div.list"),
    h("div"),
  ];
  const input = h("input", {
    type: "search",
    id: "search",
    value: search,
    maxlength: 1000,
    placeholder: "Search ids, tasks and answers",
    "aria-label": "Search",
    oninput: (event) => event.isComposing || change({ search: input.value }),
    oncompositionend: () => change({ search: input.value }),
  });

  function change(changes) {
    Object.assign(wanted, { offset: 0 }, changes);
    history.replaceState(null, "", address("runs", { ...wanted, offset: wanted.offset || null }));
    for (const button of filters.children) button.ariaPressed = button.value === wanted.status;
    dispatchEvent(new Event("changed"));
  }

  for (const value of ["", ...STATUSES]) {
    const attributes = {
      value,
      "aria-pressed": String(value === status),
      onclick: () => change({ status: value }),
    };
    filters.append(h("button", attributes, value || "all"));
  }

  async function refresh() {
    const asked = { ...wanted };
    const { runs, more } = await get("runs", asked);
    const link = ({ id }) => h("a.row", { href: address("run", { id }), "data-item": true });
    redrawEach(list, runs, (run) => run.id, link, row);
    redraw(rest, [asked, runs.length, more], () =>
      runs.length ? pager(asked, runs.length, more) : nothing(asked),
    );
    return { title: "Runs" };
  }

  function nothing({ status, search, offset }) {
    if (status || search || offset) {
      const clear = () => change({ status: "", search: (input.value = "") });
      return empty("No run matches", h("button", { onclick: clear }, "Show all runs"));
    }
    return empty(
      "No runs yet",
      h(
        "p",
        "Every run of an agent is recorded here, whether it starts in your code or in a terminal.",
      ),
      h("pre", 'duract run "What is 17% of 2,340?" --calculator'),
    );
  }

  const element = h(
    "div",
    h("div.heading", h("h1", "Runs")),
    h("div.toolbar", filters, input),
    list,
    rest,
  );
  return { element, refresh };
}

function pager(asked, count, more) {
  const to = (offset) => ({
    href: address("runs", { ...asked, offset: Math.max(offset, 0) || null }),
  });
  return (
    (asked.offset > 0 || more) &&
    h(
      "nav.pager",
      { "aria-label": "Pages" },
      h("span.soft", `Runs ${number(asked.offset + 1)}–${number(asked.offset + count)}`),
      asked.offset > 0 && h("a.button", to(asked.offset - PAGE), "Newer"),
      more && h("a.button", to(asked.offset + PAGE), "Older"),
    )
  );
}

function row(run) {
  const origin = run.forked_from
    ? `fork of ${run.forked_from}`
    : run.parent && `nested in ${run.parent}`;
  return [
    badge(run.status),
    h(
      "span.about",
      h("span.task", { dir: "auto" }, run.task.replace(/\s+/g, " ") || "No task"),
      h("small.soft", dotted(h("code", run.id), run.name !== "agent" && run.name, origin)),
    ),
    h("span.figure", counted(run.step_count, "step")),
    h("span.figure", run.tokens > 0 && counted(run.tokens, "token")),
    h("span.figure", when(run.updated)),
  ];
}
