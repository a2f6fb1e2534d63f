// One `hme-ls serve` process, and JSON-RPC over its standard input and output.
// An error that escapes from a listener here would end the whole host.

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import path from "node:path";

/** @import { Json } from "./host.d.ts" */

// The host's environment holds API keys, and whatever the workspace's `.env` put there.
// That file cannot set PATH, HOME or DSH_*. Node adds what Windows needs by itself.
const INHERITED = ["PATH", "HOME", "DSH_HOME", "DSH_HIRAME_MEMORY_ROOT"];
const LONGEST_COMPLAINT = 300;
/** A process that owes an answer for this many milliseconds is taken for hung. */
const LONGEST_SILENCE = 10_000;

/** The process ended before it answered. */
export class Ended extends Error {}
/** We ended it, because it did not answer. */
export class Silent extends Ended {}

export class Connection {
  /** @type {Map<number, {resolve(result: Json): void, reject(error: Error): void}>} */
  #waiting = new Map();
  #lastId = 0;
  #input = Buffer.alloc(0);
  #complaint = "";
  #child;
  #exited;
  #silence;
  /** @type {Ended | undefined} */
  ended;

  /** @param {string} command @param {object} settings */
  constructor(command, settings) {
    const env = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
    env.DSH_HOME = absolute(env.DSH_HOME);
    const child = spawn(command, ["serve"], { cwd: homedir(), env, windowsHide: true });
    this.#child = child;
    this.#exited = new Promise((resolve) => child.on("close", resolve));
    this.#silence = setInterval(() => {
      if (this.#waiting.size) this.end(new Silent(`${command} does not answer`));
    }, LONGEST_SILENCE).unref();
    child.on("error", (error) => this.end(new Ended(error.message)));
    child.on("close", (code, signal) => {
      const how = signal ?? `status ${code}`;
      const lastLine = this.#complaint.trim().split("\n").at(-1);
      this.end(new Ended(`${command} ended with ${how}${lastLine && `: ${lastLine}`}`));
    });
    child.stdin.on("error", () => {}); // `close` follows, with the cause.
    child.stderr.on("data", (chunk) => {
      this.#complaint = (this.#complaint + chunk).slice(-LONGEST_COMPLAINT);
    });
    child.stdout.on("data", (chunk) => {
      try {
        this.#receive(chunk);
      } catch {
        this.end(new Ended(`${command} does not speak JSON-RPC`));
      }
    });
    // Requests are answered in order, so later ones need not wait for this one.
    this.request("initialize", {
      clientInfo: { name: "dsh" },
      capabilities: { experimental: { hme: { editor: false } } },
      initializationOptions: settings,
    }).catch(() => {});
  }

  /** @type {(method: string, params: object) => Promise<Json>} */
  request(method, params) {
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.ended;
      const id = ++this.#lastId;
      const body = JSON.stringify({ jsonrpc: "2.0", id, method, params }, wellFormed);
      if (!this.#waiting.size) this.#silence.refresh();
      this.#waiting.set(id, { resolve, reject });
      this.#child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    });
  }

  /** Let the process answer what it has been sent, and leave. */
  finish() {
    this.#child.stdin.end();
    return this.#exited;
  }

  /** @param {Ended} cause */
  end(cause) {
    this.ended ??= cause;
    clearInterval(this.#silence);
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
      const request = this.#waiting.get(id);
      if (!request) continue;
      this.#waiting.delete(id);
      this.#silence.refresh();
      if (!error) request.resolve(result);
      else request.reject(new Error(error.message));
      // After a refused `initialize`, its reason is the answer to everything.
      if (error && id === 1) return this.end(new Ended(error.message));
    }
  }
}

/**
 * A folder as DSH means it, since the sidecar does not start in DSH's working directory.
 * @param {string | undefined} folder
 */
function absolute(folder) {
  if (!folder?.trim()) return undefined;
  return /^~($|[\\/])/.test(folder) ? path.join(homedir(), folder.slice(1)) : path.resolve(folder);
}

/**
 * Text that was cut inside a surrogate pair is not Unicode, and would spoil its whole message.
 * @type {(key: string, value: unknown) => unknown}
 */
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
