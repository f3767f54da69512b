// Everything that waits for a person, oldest first.

import { address, get } from "./api.js";
import { h, redraw } from "./dom.js";
import { badge, counted, empty, number } from "./parts.js";
import { Cards } from "./pending.js";

const PAGE = 50;

export function inbox() {
  const [cards, summary, rest] = [new Cards(), h("p.soft"), h("div")];
  const followed = new Map(); // what became of each decided card's run
  let limit = PAGE;

  function showMore() {
    limit += PAGE;
    dispatchEvent(new Event("changed"));
  }

  async function follow(card, waits) {
    const known = followed.get(card);
    const isOver = known && ["done", "cancelled"].includes(known.status);
    if (card.state !== "decided" || isOver || waits.includes(card.item.interrupt_id)) return;
    const run = await get("run", { id: card.item.run_id, count: 0 }).catch(() => known);
    followed.set(card, run);
    if (run) redraw(card.sequel, run, sequel);
  }

  async function refresh() {
    const { waits, pending, db } = await get("inbox", { limit });
    cards.show(pending, waits);
    redraw(
      summary,
      waits.length,
      (count) => count > 0 && `${counted(count, "call")} waiting, oldest first`,
    );
    redraw(rest, [waits.length - pending.length, cards.cards.size > 0], ([hidden, any]) => {
      if (hidden) return h("button", { onclick: showMore }, `Show more (${number(hidden)} left)`);
      return (
        !any &&
        empty(
          "Nothing is waiting",
          h(
            "p",
            "A call appears here when it needs approval, when a crash leaves its outcome unknown, or when a tool asks a question.",
          ),
          h("pre", 'duract run "Refund order 42" --tools shop.py --approve refund'),
          h("p", "Watching ", h("code", db)),
        )
      );
    });
    await Promise.all([...cards.cards.values()].map((card) => follow(card, waits)));
    return { title: "Inbox", waits };
  }

  return {
    element: h("div.narrow", h("div.heading", h("h1", "Inbox"), summary), cards.element, rest),
    refresh,
  };
}

/** One line, so that the cards below stay where they are. */
function sequel(run) {
  const status =
    run.resuming && run.status !== "done" && !run.pending.length ? "running" : run.status;
  return [
    badge(status),
    h("span.gist", (run.error ?? run.answer)?.slice(0, 300).replace(/\s+/g, " ")),
    h("a", { href: address("run", { id: run.id }) }, "Open the run"),
    run.note && h("p.notice.text", run.note),
  ];
}
