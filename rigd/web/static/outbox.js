// Changes of label wait here, in order, until the rig has answered for each. They outlast the window.

import { ask, pause } from "./ask.js";

const PREFIX = "rigd label ";
const RETRY_S = 1;
const REFUSALS = [400, 404]; // sending these again would not help

/** A browser may forbid storage. Changes then wait only as long as the window is open. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {}
}

const keyOf = (change) => `${PREFIX}${change.window} ${change.number}`;

export class Outbox {
  /** What earlier windows could not send goes first. */
  waiting = (stored(Object.entries) ?? [])
    .filter(([key]) => key.startsWith(PREFIX))
    .map(([, text]) => JSON.parse(text))
    .sort((a, b) => a.number - b.number);
  trouble = ""; // why the first has no answer yet
  #isSending = false;

  /** `answered(change, { label } | { refusal })` is called once for each, and `changed()` at every turn. */
  constructor(answered, changed) {
    Object.assign(this, { answered, changed });
  }

  add(change) {
    stored((storage) => storage.setItem(keyOf(change), JSON.stringify(change)));
    this.waiting.push(change);
    this.changed();
    this.send();
  }

  remove(change) {
    stored((storage) => storage.removeItem(keyOf(change)));
    this.waiting = this.waiting.filter((other) => other !== change);
  }

  async send() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.waiting.length) {
      const [change] = this.waiting;
      const answer = await ask("/review/label", change).then(JSON.parse, (error) =>
        REFUSALS.includes(error.status) ? { refusal: error.message } : { trouble: error.message },
      );
      this.trouble = answer.trouble ?? "";
      if (!this.trouble) {
        this.remove(change);
        this.answered(change, answer);
      }
      this.changed();
      if (this.trouble) await pause(RETRY_S);
    }
    this.#isSending = false;
  }
}
