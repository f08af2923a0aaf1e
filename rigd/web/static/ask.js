// Requests to the server, and the HTML that it sends back.

const PATIENCE_MS = 10_000;

/** GET a path, or POST a body to it. A refusal throws the server's reason, with its `status`. */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), keepalive: true };
  let response, text;
  try {
    // From the origin, since fetch() refuses an address that was opened with a password in it.
    response = await fetch(location.origin + path, { signal: AbortSignal.timeout(PATIENCE_MS), ...(body && post) });
    text = await response.text();
  } catch {
    throw new Error("no answer from the rig");
  }
  if (!response.ok) throw Object.assign(new Error(text.trim()), { status: response.status });
  return text;
}

/** A piece of the page, in an element that is not yet on it. */
export async function piece(path) {
  const holder = document.createElement("div");
  holder.innerHTML = await ask(path);
  return holder;
}

/** Make an element's content like another's. Its nodes stay, and so do a click under way, the focus and the scrolling. */
export function patch(element, fresh) {
  const olds = [...element.childNodes];
  const news = [...fresh.childNodes];
  olds.slice(news.length).forEach((old) => old.remove());
  news.forEach((node, index) => {
    const old = olds[index];
    if (!old) return element.append(node);
    if (old.nodeName !== node.nodeName) return old.replaceWith(node);
    if (old.isEqualNode(node)) return;
    if (!old.attributes) return void (old.nodeValue = node.nodeValue);
    old.getAttributeNames().forEach((name) => node.hasAttribute(name) || old.removeAttribute(name));
    for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    patch(old, node);
  });
}

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

export const byId = (id) => document.getElementById(id);

/** Show a message in a banner, or hide the banner if there is none. */
export function say(banner, message) {
  banner.textContent = message;
  banner.hidden = !message;
}
