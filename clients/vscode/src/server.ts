/** The connection to hme-ls: finding the program, requests, and news of changes. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { LanguageClient, ResponseError, State } from "vscode-languageclient/node";
import which from "which";
import { inert, open, reporting } from "./display";
import type { Methods, Params, Result, Selection } from "./protocol";

/** A memory folder can be anywhere, so the server decides which of these files are memory. */
export const DOCUMENTS = [
  { scheme: "file", language: "markdown" },
  { scheme: "file", pattern: "**/index.txt" },
];

/** A burst of writes redraws the views once in this time. */
const REDRAW_MS = 100;
/** A restart waits this long for open requests, each of which would end in an error message. */
const GRACE_MS = 2000;

export class Server {
  readonly log = vscode.window.createOutputChannel("hme-ls", { log: true });
  private readonly changes = new vscode.EventEmitter<void>();
  private client?: LanguageClient;
  private starting = Promise.resolve();
  private answered = Promise.resolve();
  private redraw?: NodeJS.Timeout;

  /** Memory has changed, or the server has come or gone. */
  readonly onDidChange = this.changes.event;

  get isRunning(): boolean {
    return this.client?.isRunning() ?? false;
  }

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
    return this.request(method, params).finally(() => this.announce());
  }

  /** Run one of the server's commands, saving each unsaved file that it would change. */
  async execute(command: string, ...args: unknown[]): Promise<unknown> {
    const saved = new Set<vscode.TextDocument>();
    for (;;) {
      try {
        return await this.change("workspace/executeCommand", { command, arguments: args });
      } catch (error) {
        const document = unsavedDocument(error);
        if (!document || saved.has(document)) throw error;
        saved.add(document);
        const version = document.version;
        if (!(await document.save())) throw error;
        // A formatter that runs on save can move another entry under the range.
        const { uri } = args[0] as Partial<Selection>;
        if (document.version !== version && uri === document.uri.toString()) {
          throw new Error(`Saving reformatted ${basename(document.fileName)}. Try again.`);
        }
      }
    }
  }

  private async start(): Promise<void> {
    const command = await findProgram();
    if (!command) return;
    const client = new LanguageClient(
      "hme-ls",
      // The default is the workspace, where a repository could shadow what the program loads.
      { command, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.log,
        markdown: { isTrusted: false, supportHtml: false },
        middleware: {
          executeCommand: reporting((name, args) => this.execute(name, ...args)),
          provideCodeActions: async (document, range, context, token, next) =>
            (await next(document, range, context, token))?.map(openingNewFile),
        },
      },
    );
    client.onNotification("memory/didChange", () => this.announce());
    client.onDidChangeState(({ newState }) => newState === State.Starting || this.announce());
    this.client = client;
    await client.start();
  }

  /** The server reads its settings anew for each request, and says nothing when they change. */
  watchSettings(): vscode.Disposable {
    const file = new vscode.RelativePattern(join(homedir(), ".hme-ls"), "config.toml");
    const watcher = vscode.workspace.createFileSystemWatcher(file);
    for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) {
      on(() => this.announce());
    }
    return watcher;
  }

  private announce(): void {
    this.redraw ??= setTimeout(() => {
      this.redraw = undefined;
      this.changes.fire();
    }, REDRAW_MS);
  }
}

async function findProgram(): Promise<string | null> {
  const name = vscode.workspace.getConfiguration("hme-ls").get("path", "") || "hme-ls";
  const isRelative = !isAbsolute(name) && basename(name) !== name;
  const found = isRelative ? null : await which(name, { nothrow: true });
  if (!found) void explainInstalling(name);
  return found;
}

async function explainInstalling(name: string): Promise<void> {
  const message =
    `The program "${name}" was not found. Install it with "uv tool install ." or ` +
    `"pipx install ." in a checkout of hme-ls, or set hme-ls.path to its absolute path.`;
  const choice = await vscode.window.showErrorMessage(inert(message), "Set Path", "Try Again");
  if (choice === "Set Path") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "hme-ls.path");
  } else if (choice) {
    await vscode.commands.executeCommand("hme-ls.restart");
  }
}

/** A fix that creates a note leaves it to be written, which VS Code would do out of sight. */
function openingNewFile(action: vscode.Command | vscode.CodeAction) {
  if (!(action instanceof vscode.CodeAction)) return action;
  const created = action.edit?.entries().find(([uri]) => !existsSync(uri.fsPath));
  if (created) action.command ??= open(created[0]);
  return action;
}

function unsavedDocument(error: unknown): vscode.TextDocument | undefined {
  if (!(error instanceof ResponseError) || error.data?.reason !== "unsaved") return undefined;
  const uri = vscode.Uri.file(error.data.path).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
}
