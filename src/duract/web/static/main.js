// Shows the view that the address names, and keeps it up to date.

import { address, get, Refusal } from "./api.js";
import { compare } from "./compare.js";
import { escaped, fill, h } from "./dom.js";
import { inbox } from "./inbox.js";
import { empty, number, updateTimes } from "./parts.js";
import { run } from "./run.js";
import { runs } from "./runs.js";

const VIEWS = new Map(Object.entries({ inbox, runs, run, compare }));
const POLL_MS = { afterChange: 200, shown: 1000, hidden: 10_000 };

const $ = (selector) => document.querySelector(selector);
let view;
let wake = () => {};
let changed = 0;
let searching = false;

function open() {
  const [name, query] = location.hash.slice(2).split("?");
  const make = VIEWS.get(name) ?? inbox;
  view = make(Object.fromEntries(new URLSearchParams(query)));
  $("#to-inbox").ariaCurrent = make === inbox ? "page" : null;
  $("#to-runs").ariaCurrent = make === inbox ? null : "page";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  wake();
}

function show(element) {
  if (element.isConnected) return;
  fill($("main"), element);
  scrollTo(0, 0);
  if (searching) $("#search")?.focus();
  searching = false;
}

async function refresh(current) {
  try {
    const { title, waits: known } = await current.refresh();
    if (current !== view) return;
    show(current.element);
    const { length } = known ?? (await get("inbox", { limit: 0 })).waits;
    fill($("#count"), number(length)).hidden = !length;
    document.title = `${length ? `(${length}) ` : ""}${escaped(title)} · duract`;
    $("#trouble").hidden = true;
    updateTimes();
  } catch (error) {
    if (!(error instanceof Refusal)) reportError(error);
    if (current !== view) return;
    const isMissing = [400, 404].includes(error.status);
    fill($("#trouble"), error.message).hidden = isMissing;
    if (isMissing && !current.missing) {
      current.missing = empty(
        "Nothing to show",
        h("p", error.message),
        h("a.button", { href: address("runs") }, "All runs"),
      );
    }
    if (isMissing) show(current.missing);
  }
}

/** One read at a time, so that an old answer can never be drawn over a newer one. */
async function keepFresh() {
  for (;;) {
    const woken = new Promise((resolve) => (wake = resolve));
    await refresh(view);
    const delay =
      POLL_MS[Date.now() - changed < 2000 ? "afterChange" : document.hidden ? "hidden" : "shown"];
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, delay))]);
  }
}

function move(by) {
  const items = [...document.querySelectorAll("[data-item]")].filter((item) =>
    item.checkVisibility(),
  );
  const at = items.indexOf(document.activeElement.closest("[data-item]"));
  items[Math.max(at + by, 0)]?.focus();
}

const KEYS = {
  i: () => (location.hash = address("inbox")),
  r: () => (location.hash = address("runs")),
  j: () => move(1),
  k: () => move(-1),
  "?": () => $("#keys").showModal(),
  "/": () => {
    searching = !$("#search");
    if (searching) location.hash = address("runs");
    else $("#search").focus();
  },
};

addEventListener("keydown", (event) => {
  const isTaken =
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.closest("input, textarea, select, dialog");
  if (isTaken || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});
$("#to-keys").onclick = KEYS["?"];
addEventListener("hashchange", open);
addEventListener("changed", () => {
  changed = Date.now();
  wake();
});
document.addEventListener("visibilitychange", () => wake());
open();
keepFresh();
