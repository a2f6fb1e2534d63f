// Keeping a sidecar running, and never waiting long for one that does not answer.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection, Ended } from "./connection.js";

/** @import { Json } from "./host.d.ts" */

// All in milliseconds.
const HOOK_DEADLINE = 2_000;
const START_DEADLINE = 5_000;
const CALL_DEADLINE = 30_000;
const REPLACE_AFTER = 10_000;
const EXIT_DEADLINE = 800;

export class Sidecar {
  /** @type {{connection: Connection, ready: Promise<unknown>, isReady: boolean} | undefined} */
  #current;
  /** Set while an answer is overdue, so that a hang costs one deadline and not one for each hook. */
  #overdue = /** @type {Error | undefined} */ (undefined);
  #isClosed = false;
  #command;
  #settings;

  /** @param {string} command @param {object} settings */
  constructor(command, settings) {
    this.#command = command;
    this.#settings = settings;
  }

  /**
   * For a hook, which holds up the turn while it waits.
   * @type {(method: string, params: object) => Promise<Json>}
   */
  async ask(method, params) {
    if (this.#overdue) throw this.#overdue;
    const deadline = this.#running().isReady ? HOOK_DEADLINE : START_DEADLINE;
    const answer = this.#send(method, params);
    return within(deadline, answer, () => {
      const error = new Error(`${this.#command} did not answer within ${deadline / 1000} s`);
      if (!this.#overdue) this.#recover(error, answer);
      return error;
    });
  }

  /**
   * For a tool call, which waits through a restart.
   * @type {(method: string, params: object, signal: AbortSignal) => Promise<Json>}
   */
  async call(method, params, signal) {
    signal.throwIfAborted();
    const settled = new AbortController();
    const aborted = once(signal, "abort", settled).then(() => signal.throwIfAborted());
    const late = () => new Error("hme-ls did not answer. A change may still take effect.");
    const answer = Promise.race([this.#send(method, params), aborted]);
    return within(CALL_DEADLINE, answer, late).finally(() => settled.abort());
  }

  async close() {
    this.#isClosed = true;
    const connection = this.#current?.connection;
    await Promise.race([connection?.finish(), sleep(EXIT_DEADLINE, null, { ref: false })]);
    connection?.end("DSH is shutting down");
  }

  /**
   * Every `harness/` request is safe to repeat, so one that lost its process is sent once more.
   * @type {(method: string, params: object) => Promise<Json>}
   */
  async #send(method, params) {
    const attempt = async () => {
      const { connection, ready } = this.#running();
      await ready;
      return connection.request(method, params);
    };
    return attempt().catch((error) => (error instanceof Ended ? attempt() : Promise.reject(error)));
  }

  #running() {
    if (this.#isClosed) throw new Error("DSH is shutting down");
    if (this.#current && !this.#current.connection.ended) return this.#current;
    const connection = new Connection(this.#command);
    const ready = connection.request("initialize", {
      clientInfo: { name: "dsh" },
      capabilities: { experimental: { hme: { editor: false } } },
      initializationOptions: this.#settings,
    });
    const current = { connection, ready, isReady: false };
    ready.then(
      () => Object.assign(current, { isReady: true }),
      (error) => connection.end(error.message),
    );
    this.#current = current;
    return current;
  }

  /**
   * Wait in the background for the overdue answer, replacing a process that stays silent.
   * @type {(error: Error, answer: Promise<unknown>) => void}
   */
  #recover(error, answer) {
    this.#overdue = error;
    const replace = () => this.#current?.connection.end(error.message);
    const timer = setInterval(replace, REPLACE_AFTER).unref();
    /** @type {(failure: unknown) => unknown} */
    const again = (failure) => failure instanceof Ended && failure.message === error.message
      && this.#send("server/status", {}).catch(again);
    answer.catch(again).then(() => {
      clearInterval(timer);
      this.#overdue = undefined;
    });
  }
}

/** @type {<Value>(deadline: number, answer: Promise<Value>, late: () => Error) => Promise<Value>} */
function within(deadline, answer, late) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(late()), deadline);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
