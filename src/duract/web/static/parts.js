// Small pieces that several views share.

import { address } from "./api.js";
import { fill, h } from "./dom.js";

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const dotted = (...parts) =>
  parts.filter(Boolean).flatMap((part, i) => (i ? [" · ", part] : part));

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "short" });
const UNITS = { day: 86400, hour: 3600, minute: 60 };

function relative(date) {
  const ahead = (date - Date.now()) / 1000;
  const unit = Object.keys(UNITS).find((name) => Math.abs(ahead) >= UNITS[name]);
  if (unit) return RELATIVE.format(Math.trunc(ahead / UNITS[unit]), unit);
  return ahead > 1 ? "in under a minute" : "just now";
}

export function when(seconds) {
  const date = new Date(seconds * 1000);
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, relative(date));
}

export function updateTimes() {
  for (const time of document.querySelectorAll("time")) {
    const text = relative(new Date(time.dateTime));
    if (time.textContent !== text) time.textContent = text;
  }
}

export const badge = (status) =>
  h("span.badge", { "data-status": status }, status.replace("_", " "));
export const runLink = (id) => h("a.id", { href: address("run", { id }) }, id);

export function empty(title, ...children) {
  return h("div.empty", h("h2", title), children);
}

/** Long text that opens on request. Never used for arguments, which are always shown whole. */
export function folded(name, text, chars = 500, lines = 8) {
  const plain = text.replaceAll("\r\n", "\n");
  const head = plain
    .slice(0, chars)
    .replace(/\p{Cs}$/u, "")
    .split("\n", lines)
    .join("\n");
  const element = h(`${name}.text`, { dir: "auto" });
  const show = (whole) => {
    const label = whole ? "Show less" : `Show all ${counted(text.length, "character")}`;
    const toggle = h(
      "button.link.more",
      { type: "button", onclick: () => show(!whole).focus() },
      label,
    );
    fill(element, whole ? plain : `${head}…`, toggle);
    return toggle;
  };
  if (plain.length - head.length > 40) show(false);
  else fill(element, plain);
  return element;
}

export function field(label, control, hint) {
  return h("label.field", h("span.name", label, hint && [" ", h("small", hint)]), control);
}

export function textarea(value = "", attributes = {}) {
  return Object.assign(h("textarea", { rows: 1, dir: "auto", ...attributes }), { value });
}

/** A form that shows why it was refused, and keeps what was typed. */
export function form({ fields, verb, tone = "primary", send, close, back = "Back" }) {
  const refusal = h("p.notice.bad", { role: "alert", hidden: true });
  const submit = h(`button.${tone}`, verb);
  const element = h(
    "form.form",
    fields,
    refusal,
    h("div.buttons", submit, h("button", { type: "button", onclick: close }, back)),
  );
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (submit.disabled) return;
    submit.disabled = refusal.hidden = true;
    try {
      await send();
    } catch (error) {
      fill(refusal, error.message).hidden = false;
    }
    submit.disabled = false;
  };
  element.onkeydown = (event) => {
    if (event.isComposing) return; // these keys belong to the input method
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
    if (event.key === "Escape") close();
  };
  return element;
}

/** A form in a dialog, which closes once `send` has succeeded. */
export function ask(title, { send, ...options }) {
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", title),
  );
  const close = () => dialog.close();
  dialog.append(form({ ...options, close, send: () => send().then(close) }));
  document.body.append(dialog);
  dialog.showModal();
}
