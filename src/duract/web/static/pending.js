// One call that waits for a person, with the ways to decide it.

import { post } from "./api.js";
import { argsEditor, argsTable } from "./args.js";
import { fill, h } from "./dom.js";
import { dotted, field, folded, form, runLink, textarea, when } from "./parts.js";

// A click that was meant for one request must not land on the one that takes its place.
const ARMING_MS = 500;

const KINDS = {
  approval: { title: "Needs approval", choices: [approve, edit, reject, respond] },
  in_doubt: { title: "May or may not have run", choices: [settle, retry] },
  question: { title: "Asks a question", choices: [answer] },
};

export class Card {
  /** "open", "sending", "decided" (here) or "gone" (decided elsewhere, or expired). */
  state = "open";
  #footer = h("footer");
  #refusal = h("p.notice.bad", { role: "alert", hidden: true });

  /** `late` is for a card that appears while the person is already looking at the page. */
  constructor(item, { late, withTask }) {
    this.item = item;
    this.sequel = h("div.sequel");
    const expires = item.expires && ["expires ", when(item.expires)];
    this.element = h(
      "article.card",
      { tabindex: -1, "data-item": true, "data-kind": item.kind },
      h(
        "header",
        h("span.kind", KINDS[item.kind].title),
        h(
          "span.soft",
          dotted(runLink(item.run_id), `step ${item.step}`, when(item.since), expires),
        ),
      ),
      withTask && item.task && folded("h2", item.task, 300, 3),
      item.thought && folded("p.thought", item.thought),
      h("div.call", h("div.tool", h("code", item.tool)), argsTable(item.args)),
      item.kind === "question" && h("p.question.text", item.detail),
      item.kind === "in_doubt" &&
        h(
          "div",
          h("p.soft.text", item.detail),
          h("p", "Find out whether it took effect. Then give its result, or run it again."),
        ),
      this.#refusal,
      this.#footer,
    );
    this.#offer();
    this.#footer.inert = late;
    setTimeout(() => (this.#footer.inert = false), ARMING_MS);
  }

  /** It stays where it is, so that nothing moves under the pointer. */
  markGone() {
    if (this.state !== "open") return;
    this.#close(
      "gone",
      "This call is no longer waiting: it was already decided elsewhere, expired or cancelled.",
    );
  }

  #offer(focused) {
    const buttons = KINDS[this.item.kind].choices.map((make, index) => {
      const choice = make(this.item);
      const onclick = (event) => event.detail < 2 && this.#choose(choice, index);
      return h(index ? "button" : "button.primary", { onclick }, choice.label);
    });
    fill(this.#footer, h("div.buttons", buttons));
    buttons[focused]?.focus();
  }

  #choose(choice, index) {
    if (!choice.fields) return this.#decide(choice).catch((error) => this.#refuse(error));
    fill(
      this.#footer,
      form({ ...choice, send: () => this.#decide(choice), close: () => this.#offer(index) }),
    );
    this.#footer.querySelector("textarea, button").focus();
  }

  async #decide(choice) {
    if (this.state !== "open") return;
    const { run_id: id, id: call_id, interrupt_id } = this.item;
    const verdict = choice.verdict();
    this.state = "sending";
    this.#refusal.hidden = true;
    try {
      await post("decide", { id, call_id, interrupt_id, ...verdict });
    } catch (error) {
      this.state = "open";
      if (error.status !== 409) throw error;
      return this.#close("gone", `Nothing was changed. ${error.message}`);
    }
    if (verdict.args) {
      const args = new Map([...this.item.args, ...Object.entries(verdict.args)]);
      this.element.querySelector(".args").replaceWith(argsTable([...args]));
    }
    this.#close("decided", choice.done);
  }

  #refuse(error) {
    fill(this.#refusal, error.message).hidden = false;
  }

  #close(state, words) {
    if (state === "decided" || this.element.contains(document.activeElement)) {
      this.element.focus({ preventScroll: true });
    }
    this.element.dataset.state = this.state = state;
    fill(this.element.querySelector(".kind"), state === "gone" ? "No longer waiting" : "Decided");
    fill(
      this.#footer,
      state === "gone"
        ? h("p.notice", { role: "alert" }, words)
        : h("div.outcome", { role: "status" }, h("b", words), this.sequel),
    );
  }
}

function approve() {
  return { label: "Approve", done: "Approved", verdict: () => ({ verb: "approve" }) };
}

function edit(item) {
  const editor = argsEditor(item.args);
  return {
    label: "Edit",
    fields: editor.element,
    verb: "Approve as edited",
    done: "Approved as edited",
    verdict: () => ({ verb: "approve", args: editor.changes() }),
  };
}

function reject() {
  const words = { label: "Reject", verb: "Reject the call", tone: "danger", done: "Rejected" };
  return withText("reject", "Reason", "optional; the model reads it", words);
}

function respond() {
  const words = { label: "Respond", verb: "Send the response", done: "Responded" };
  return withText(
    "respond",
    "Response",
    "the tool does not run; the model reads this instead",
    words,
  );
}

function settle() {
  const words = { label: "Settle", verb: "Settle with this result", done: "Settled" };
  return withText("settle", "Result", "the call does not run again; the model reads this", words);
}

function retry() {
  return {
    label: "Retry",
    fields: h("p.notice", "If the first attempt took effect, this repeats it."),
    verb: "Run it again",
    tone: "danger",
    done: "Sent to run again",
    verdict: () => ({ verb: "retry" }),
  };
}

function answer() {
  const [input, asJson] = [textarea("", { required: true }), h("input", { type: "checkbox" })];
  return {
    label: "Answer",
    fields: [field("Your answer", input), h("label.check", asJson, "Read it as JSON")],
    verb: "Send the answer",
    done: "Answered",
    verdict: () => ({
      verb: "respond",
      text: asJson.checked ? input.value : JSON.stringify(input.value),
    }),
  };
}

function withText(verb, name, hint, words) {
  const input = textarea("", { required: verb !== "reject" });
  return {
    ...words,
    fields: field(name, input, hint),
    verdict: () => ({ verb, text: JSON.stringify(input.value) }),
  };
}

/** The cards of a view. New ones go last, and an open one is never redrawn or moved. */
export class Cards {
  element = h("div.cards");
  cards = new Map();
  #late = false;

  /** In the inbox, decided cards stay. In a run's own view the timeline takes over from them. */
  constructor({ runId } = {}) {
    this.runId = runId;
  }

  show(pending, waits = pending.map((item) => item.interrupt_id)) {
    const waiting = new Set(waits);
    for (const [id, card] of this.cards) {
      if (waiting.has(id)) continue;
      if (card.state === "decided" && this.runId) card.element.remove();
      else card.markGone();
    }
    for (const item of pending.filter(({ interrupt_id }) => !this.cards.has(interrupt_id))) {
      const card = new Card(item, { late: this.#late, withTask: item.run_id !== this.runId });
      this.cards.set(item.interrupt_id, card);
      this.element.append(card.element);
    }
    this.#late = true;
  }
}
