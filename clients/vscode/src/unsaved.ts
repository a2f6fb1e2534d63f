/** Unsaved typing: saving it before a command, and merging it with what an agent wrote meanwhile. */

import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { inert } from "./display";
import type { Done } from "./protocol";
import type { Collision, Server } from "./server";

export function documentAt(uri: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.parse(uri).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}

/** Run one of the server's commands, saving each unsaved file that it would change. */
export async function execute(server: Server, command: string, argument: unknown): Promise<Done> {
  const saved = new Set<vscode.TextDocument>();
  for (;;) {
    try {
      return await server.change("workspace/executeCommand", { command, arguments: [argument] });
    } catch (error) {
      const isUnsaved = error instanceof ResponseError && error.data?.reason === "unsaved";
      const document = isUnsaved ? documentAt(error.data.uri) : undefined;
      if (!document || saved.has(document)) throw error;
      saved.add(document);
      await takeIn(server, document);
      if (!(await document.save())) throw error;
    }
  }
}

export async function offerToTakeIn(server: Server, { uri, message }: Collision): Promise<void> {
  const document = documentAt(uri);
  if (!document?.isDirty) return;
  if (await vscode.window.showWarningMessage(inert(message), "Take It In")) {
    await takeIn(server, document);
  }
}

/** Merge what the file has gained into its unsaved text, which can then be saved as usual. */
async function takeIn(server: Server, document: vscode.TextDocument): Promise<void> {
  const { text: base } = await server.request("editor/base", { uri: document.uri.toString() });
  if (base === null) return;
  const typed = document.getText();
  // Only a revert tells VS Code that it has seen the file, so that saving raises no conflict.
  await vscode.window.showTextDocument(document);
  await vscode.commands.executeCommand("workbench.action.files.revert");
  let text = typed;
  try {
    ({ text } = await server.request("editor/merge", { base, typed, saved: document.getText() }));
  } finally {
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
    await vscode.workspace.applyEdit(edit);
  }
}

/** Close the tabs of a file that is gone, where saving would bring it back. */
export async function closeTabs(uri: string): Promise<void> {
  const document = documentAt(uri);
  if (document?.isDirty) {
    await vscode.window.showTextDocument(document);
    await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
  }
  const wanted = vscode.Uri.parse(uri).toString();
  await vscode.window.tabGroups.close(tabs().filter((tab) => fileOf(tab)?.toString() === wanted));
}

export function filesInTabs(): vscode.Uri[] {
  return tabs().flatMap((tab) => fileOf(tab) ?? []);
}

function tabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function fileOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputText && input.uri.scheme === "file"
    ? input.uri
    : undefined;
}
