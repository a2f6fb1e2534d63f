/** The entry point: it starts the server, and ties commands and views to it. */

import * as vscode from "vscode";
import { accept, discard } from "./candidates";
import { Changes } from "./changes";
import { reporting } from "./display";
import { Entries } from "./entries";
import { chooseFolder, titled } from "./folders";
import { Gauge } from "./gauge";
import { History } from "./history";
import { middleware } from "./middleware";
import { Pages } from "./pages";
import type { In } from "./protocol";
import { search, showCiting } from "./search";
import { Server } from "./server";
import { connectAgent, useFound } from "./setup";
import { offerToTakeIn } from "./unsaved";
import { Upkeep } from "./upkeep";
import { MemoryView } from "./view";

const server: Server = new Server(() => middleware(server, changes));
const changes = new Changes(server);

export async function activate({ subscriptions }: vscode.ExtensionContext): Promise<void> {
  const entries = new Entries(server, changes);
  const history = new History(server, changes);
  const upkeep = new Upkeep(server, changes);
  const gauge = new Gauge(server);
  const snapshots = new Pages<In>("hme-ls-snapshot", async (folder) => {
    return (await server.request("memory/snapshot", folder)).text;
  });

  const commands: Record<string, (argument: never) => Promise<unknown>> = {
    remember: () => entries.remember(),
    rememberSelection: () => entries.remember(selectedText()),
    edit: (clicked) => entries.edit(clicked),
    remove: (clicked) => entries.remove(clicked),
    archive: (clicked) => entries.archive(clicked),
    restore: (clicked) => entries.move(clicked, "restore"),
    promote: (clicked) => entries.move(clicked, "promote"),
    undo: () => changes.undo(),
    history: (clicked) => history.show(clicked),
    allHistory: () => history.showAll(),
    rollBack: (uri) => history.rollBack(uri),
    accept: (row) => accept(server, row),
    discard: (row) => discard(server, row),
    recall: () => search(server, "editor/recall"),
    tryPrompt: () => search(server, "editor/reminder"),
    showCiting: (uri) => showCiting(server, uri),
    upkeep: () => upkeep.run(),
    connect: () => connectAgent(server),
    use: (row) => useFound(server, row),
    restart: () => server.restart(),
    showLog: async () => server.log.show(),
    showSnapshot: async () => {
      const folder = await chooseFolder(server);
      const page = folder && snapshots.uri(titled("What the Agent Sees", folder), folder);
      if (page) await vscode.window.showTextDocument(page);
    },
  };

  // Nobody asked for this redraw, so a failure goes to the log and not to a pop-up.
  const redrawGauge = () => gauge.update().catch((error) => server.log.error(error));

  subscriptions.push(
    gauge.item,
    new MemoryView(server).register(),
    changes.watch(),
    ...Object.entries(commands).map(([name, run]) => register(name, run)),
    ...[snapshots, history.pages, upkeep.pages].map((pages) => pages.register()),
    server.onDidChange(redrawGauge),
    server.onDidChange(() => server.state === "running" && snapshots.refresh()),
    server.onDidCollide(reporting((collision) => offerToTakeIn(server, collision))),
    vscode.window.onDidChangeActiveTextEditor(redrawGauge),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("hme-ls.path") && server.restart(),
    ),
  );
  await server.restart();
}

export function deactivate(): Promise<void> {
  return server.stop();
}

/** The argument is null where the view could not say which of its rows was clicked. */
function register(name: string, run: (argument: never) => Promise<unknown>): vscode.Disposable {
  return vscode.commands.registerCommand(
    `hme-ls.${name}`,
    reporting((...args: unknown[]) => run((args.length ? (args[0] ?? null) : undefined) as never)),
  );
}

function selectedText(): string {
  const editor = vscode.window.activeTextEditor;
  return editor?.document.getText(editor.selection) ?? "";
}
