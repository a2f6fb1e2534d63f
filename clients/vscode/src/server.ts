/** The connection to hme-ls: its state, requests, and news of changes. */

import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  type Middleware,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { reporting } from "./display";
import { explainFailure, explainMissing, findProgram } from "./program";
import type { Methods, Params, Result } from "./protocol";

/** A memory folder can be anywhere, so the server decides which of these files are memory. */
export const DOCUMENTS = [
  { scheme: "file", language: "markdown" },
  { scheme: "file", pattern: "**/index.txt" },
];

/** A burst of writes redraws the views once in this time. */
const REDRAW_MS = 100;
/** A restart waits this long for open requests, each of which would end in an error message. */
const GRACE_MS = 2000;

/** `stopped` follows `hme-ls stop`. The next request starts the daemon again. */
export type State = "starting" | "running" | "stopped" | "missing" | "failed";
export type Collision = { uri: string; message: string };

export class Server {
  readonly log = vscode.window.createOutputChannel("hme-ls", { log: true });
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly collisions = new vscode.EventEmitter<Collision>();
  private client?: LanguageClient;
  private starting = Promise.resolve();
  private answered = Promise.resolve();
  private redraw?: NodeJS.Timeout;
  state: State = "starting";

  /** Memory has changed, or `state` has. */
  readonly onDidChange = this.changes.event;
  /** Someone has written to a file that has unsaved typing. */
  readonly onDidCollide = this.collisions.event;

  constructor(private readonly middleware: () => Middleware) {}

  restart(): Promise<void> {
    this.starting = this.starting
      .then(reporting(() => this.stop()))
      .then(reporting(() => this.start()));
    return this.starting;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await Promise.race([this.answered, sleep(GRACE_MS)]);
    if (client?.isRunning()) await client.dispose();
  }

  async request<M extends keyof Methods>(method: M, params: Params<M>): Promise<Result<M>> {
    await this.starting;
    if (!this.client?.isRunning()) {
      throw new Error("hme-ls is not running. Try Memory: Restart Server.");
    }
    const answer = this.client.sendRequest<Result<M>>(method, params);
    this.answered = Promise.allSettled([this.answered, answer]).then(() => {});
    return answer;
  }

  /** A request that writes. The server tells a client only of other clients' changes. */
  change<M extends keyof Methods>(method: M, params: Params<M>): Promise<Result<M>> {
    return this.request(method, params).finally(() => this.announce(this.state));
  }

  private async start(): Promise<void> {
    const command = await findProgram();
    if (!command) {
      void explainMissing();
      return this.announce("missing");
    }
    const client = this.createClient(command);
    client.onNotification("memory/didChange", () => this.announce("running"));
    client.onNotification("editor/didChange", () => this.announce("running"));
    client.onNotification("server/didStop", () => this.announce("stopped"));
    client.onNotification("editor/didCollide", (news: Collision) => this.collisions.fire(news));
    this.client = client;
    await client.start().then(
      () => this.announce("running"),
      () => this.fail(client),
    );
  }

  private createClient(command: string): LanguageClient {
    const client: LanguageClient = new QuietClient(
      "hme-ls",
      // The default is the workspace, where a repository could shadow what the program loads.
      { command, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        markdown: { isTrusted: false, supportHtml: false },
        middleware: this.middleware(),
        initializationFailedHandler: (error) => {
          this.log.error(error);
          return false;
        },
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue }),
          // The program itself recovers from a crash of the daemon, so this is something worse.
          closed: () => {
            this.fail(client);
            return { action: CloseAction.DoNotRestart };
          },
        },
      },
    );
    client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { hme: { panels: true } };
        // Pushed diagnostics come sooner than pulled ones.
        delete capabilities.textDocument?.diagnostic;
      },
      initialize: () => {},
      getState: () => ({ kind: "static" }),
      clear: () => {},
    });
    return client;
  }

  private fail(client: LanguageClient): void {
    if (client !== this.client) return;
    this.client = undefined;
    this.announce("failed");
    void explainFailure();
  }

  private announce(state: State): void {
    this.state = state;
    this.redraw ??= setTimeout(() => {
      this.redraw = undefined;
      this.changes.fire();
    }, REDRAW_MS);
  }
}

/** The library would add up to three pop-ups of its own to the one that explains a failure. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
