/** The entry point: it starts the server, and ties commands and views to it. */

import * as vscode from "vscode";
import { accept, discard } from "./candidates";
import { reporting } from "./display";
import { archive, promote, restore, updateMenu } from "./entries";
import { chooseFolder } from "./folders";
import { createGauge, updateGauge } from "./gauge";
import { History } from "./history";
import { Pages } from "./pages";
import type { In } from "./protocol";
import { recall } from "./recall";
import { Server } from "./server";
import { Upkeep } from "./upkeep";
import { createView } from "./view";

const server = new Server();

export async function activate({ subscriptions }: vscode.ExtensionContext): Promise<void> {
  const history = new History(server);
  const upkeep = new Upkeep(server);
  const gauge = createGauge();
  const snapshots = new Pages<In>("hme-ls-snapshot", async (folder) => {
    return (await server.request("memory/snapshot", folder)).text;
  });

  const commands: Record<string, (argument: never) => Promise<unknown>> = {
    archive: (clicked) => archive(server, clicked),
    restore: (clicked) => restore(server, clicked),
    promote: (clicked) => promote(server, clicked),
    history: (clicked) => history.show(clicked),
    rollBack: (uri) => history.rollBack(uri),
    accept: (row) => accept(server, row),
    discard: (row) => discard(server, row),
    recall: () => recall(server),
    upkeep: () => upkeep.run(),
    restart: () => server.restart(),
    showSnapshot: async () => {
      const folder = await chooseFolder();
      if (folder)
        await vscode.window.showTextDocument(snapshots.uri("What the Agent Sees", folder));
    },
  };

  // Nobody asked for these redraws, so a failure goes to the log and not to a pop-up.
  const redraw = () =>
    Promise.all([updateGauge(server, gauge), updateMenu(server)]).catch((error) =>
      server.log.error(error),
    );

  subscriptions.push(
    gauge,
    createView(server),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`hme-ls.${name}`, reporting(run)),
    ),
    ...[snapshots, history.pages, upkeep.pages].map((pages) => pages.register()),
    server.watchSettings(),
    server.onDidChange(redraw),
    server.onDidChange(() => server.isRunning && snapshots.refresh()),
    vscode.window.onDidChangeActiveTextEditor(redraw),
    // The server follows the folders that it was given at the start.
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("hme-ls.path") && server.restart(),
    ),
  );
  await server.restart();
}

export function deactivate(): Promise<void> {
  return server.stop();
}
