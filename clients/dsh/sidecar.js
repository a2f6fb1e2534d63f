// Keeping a sidecar running, and never waiting long for one that does not answer.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection, Ended, Silent } from "./connection.js";

/** @import { Json } from "./host.d.ts" */

// In milliseconds.
export const HOOK_DEADLINE = 2_000;
export const REMINDER_DEADLINE = 1_000;
/** Enough to start the daemon and load a large store. */
export const START_DEADLINE = 5_000;
const EXIT_DEADLINE = 800;

export class Sidecar {
  /** @type {Connection | undefined} */
  #connection;
  /**
   * Set while an answer is overdue, so that a hang costs one deadline and not one for each hook.
   * @type {Error | undefined}
   */
  #overdue;
  #isClosed = false;
  #command;
  #settings;

  /** @param {string} command @param {object} settings */
  constructor(command, settings) {
    this.#command = command;
    this.#settings = settings;
    // The daemon starts while the host boots. A failure here comes again with the first hook.
    this.#send("server/status", {}).catch(() => {});
  }

  /**
   * For a hook, which holds up the turn while it waits.
   * @type {(method: string, params: object, deadline?: number) => Promise<Json>}
   */
  ask(method, params, deadline = HOOK_DEADLINE) {
    return new Promise((resolve, reject) => {
      if (this.#overdue) throw this.#overdue;
      const timer = setTimeout(() => {
        const error = new Error(`${this.#command} did not answer within ${deadline / 1000} s`);
        reject(error);
        if (!this.#overdue) this.#recover(error);
      }, deadline);
      this.#send(method, params)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  /**
   * For a reminder, which is dropped if it is late. That alone says nothing about the process.
   * @type {(method: string, params: object) => Promise<Json | undefined>}
   */
  async askBriefly(method, params) {
    if (this.#overdue) return undefined;
    const late = sleep(REMINDER_DEADLINE, undefined, { ref: false });
    return Promise.race([this.#send(method, params), late]);
  }

  /**
   * For a tool call or a command, which waits through a restart.
   * @type {(method: string, params: object, signal: AbortSignal) => Promise<Json>}
   */
  async call(method, params, signal) {
    signal.throwIfAborted();
    const settled = new AbortController();
    const aborted = once(signal, "abort", settled).then(() => signal.throwIfAborted());
    return Promise.race([this.#send(method, params), aborted]).finally(() => settled.abort());
  }

  async close() {
    this.#isClosed = true;
    await Promise.race([this.#connection?.finish(), sleep(EXIT_DEADLINE, null, { ref: false })]);
    this.#connection?.end(new Ended("DSH is shutting down"));
  }

  /**
   * Every `harness/` request is safe to repeat, so one that lost its process is sent once more.
   * @type {(method: string, params: object) => Promise<Json>}
   */
  #send(method, params) {
    const attempt = async () => this.#running().request(method, params);
    return attempt().catch((error) => (error instanceof Ended ? attempt() : Promise.reject(error)));
  }

  #running() {
    if (this.#isClosed) throw new Error("DSH is shutting down");
    if (!this.#connection || this.#connection.ended) {
      this.#connection = new Connection(this.#command, this.#settings);
    }
    return this.#connection;
  }

  /** Keep hooks from waiting until some process answers, or fails at once. @param {Error} error */
  async #recover(error) {
    this.#overdue = error;
    while ((await this.#send("server/status", {}).catch((failure) => failure)) instanceof Silent);
    this.#overdue = undefined;
  }
}
