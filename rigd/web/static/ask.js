// Requests to the server, and the HTML that it sends back.

const PATIENCE_MS = 10_000;

/** GET a path, or POST a body to it. A refusal throws the server's reason. */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // From the origin, since fetch() refuses an address that was opened with a password in it.
  const response = await fetch(location.origin + path, {
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(body && post),
  }).catch(() => {
    throw new Error("no answer from the rig");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/** A piece of the page, in an element that is not yet on it. */
export async function piece(path) {
  const holder = document.createElement("div");
  holder.innerHTML = await (await ask(path)).text();
  return holder;
}

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));
