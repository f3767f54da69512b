// Talks to the server, and names the page's own addresses.

// The token leaves the address bar at once. Storage is per port, which cookies are not.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Refusal("The server does not answer. Is duract ui still running?", 0);
  });
  if (response.status === 413) throw new Refusal("That is too long: the limit is 1 MiB.", 413);
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

function query(fields) {
  return new URLSearchParams(
    Object.entries(fields).filter(([, value]) => value != null && value !== ""),
  );
}

export async function get(name, fields) {
  return (await request(`${name}?${query(fields)}`)).json();
}

/** Every change is followed by a "changed" event, at which the view is read again. */
export async function post(name, fields) {
  try {
    return await (await request(name, { method: "POST", body: JSON.stringify(fields) })).json();
  } finally {
    dispatchEvent(new Event("changed"));
  }
}

export async function download(id, format, suffix) {
  const file = await (await request(`export?${query({ id, format })}`)).arrayBuffer();
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: `${id}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function address(view, fields = {}) {
  return `#/${view}?${query(fields)}`.replace(/\?$/, "");
}
