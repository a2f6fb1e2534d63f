// One `hme-ls serve` process, and JSON-RPC over its standard input and output.
// An error that escapes from a listener here would end the whole host.

import { spawn } from "node:child_process";
import { homedir } from "node:os";

/** @import { Json } from "./host.d.ts" */

// The host's environment holds API keys, and whatever the workspace's `.env` put there.
// That file cannot set PATH, HOME or DSH_*. Node adds what Windows needs by itself.
const INHERITED = ["PATH", "HOME", "DSH_HOME", "DSH_HIRAME_MEMORY_ROOT"];
const LONGEST_COMPLAINT = 300;

/** The process ended before it answered. */
export class Ended extends Error {}

export class Connection {
  /** @type {Map<number, {resolve(result: Json): void, reject(error: Error): void}>} */
  #waiting = new Map();
  #lastId = 0;
  #input = Buffer.alloc(0);
  #complaint = "";
  #child;
  /** @type {Ended | undefined} */
  ended;

  /** @param {string} command */
  constructor(command) {
    const env = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
    const child = spawn(command, ["serve"], { cwd: homedir(), env, windowsHide: true });
    this.#child = child;
    this.exited = new Promise((resolve) => child.on("close", resolve));
    child.on("error", (error) => this.end(error.message));
    child.on("close", (code, signal) => {
      const lastLine = this.#complaint.trim().split("\n").at(-1);
      this.end(`${command} ended with ${signal ?? `status ${code}`}${lastLine && `: ${lastLine}`}`);
    });
    child.stdin.on("error", () => {}); // `close` follows, with the cause.
    child.stderr.on("data", (chunk) => {
      this.#complaint = (this.#complaint + chunk).slice(-LONGEST_COMPLAINT);
    });
    child.stdout.on("data", (chunk) => {
      try {
        this.#receive(chunk);
      } catch {
        this.end(`${command} does not speak JSON-RPC`);
      }
    });
  }

  /** @type {(method: string, params: object) => Promise<Json>} */
  request(method, params) {
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.ended;
      const id = ++this.#lastId;
      const body = JSON.stringify({ jsonrpc: "2.0", id, method, params }, wellFormed);
      this.#waiting.set(id, { resolve, reject });
      this.#child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    });
  }

  /** Let the process answer what it has been sent, and leave. */
  finish() {
    this.#child.stdin.end();
    return this.exited;
  }

  /** @param {string} cause */
  end(cause) {
    this.ended ??= new Ended(cause);
    if (this.#child.pid) this.#child.kill("SIGKILL");
    for (const { reject } of this.#waiting.values()) reject(this.ended);
    this.#waiting.clear();
  }

  /** @param {Buffer} chunk */
  #receive(chunk) {
    this.#input = Buffer.concat([this.#input, chunk]);
    for (;;) {
      const gap = this.#input.indexOf("\r\n\r\n");
      if (gap < 0) return;
      const end = gap + 4 + Number(/Length: (\d+)/.exec(this.#input.toString("utf8", 0, gap))?.[1]);
      if (this.#input.length < end) return;
      const { id, result, error } = JSON.parse(this.#input.toString("utf8", gap + 4, end));
      this.#input = this.#input.subarray(end);
      if (error) this.#waiting.get(id)?.reject(new Error(error.message));
      else this.#waiting.get(id)?.resolve(result);
      this.#waiting.delete(id);
    }
  }
}

/**
 * Text that was cut inside a surrogate pair is not Unicode, and would spoil its whole message.
 * @type {(key: string, value: unknown) => unknown}
 */
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
