/** Where the extension steps in between VS Code and the language server. */

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import type { Changes } from "./changes";
import { opening, report, reporting } from "./display";
import type { Server } from "./server";

export function middleware(server: Server, changes: Changes): Middleware {
  return {
    executeCommand: reporting((name, [argument]) => changes.make(name, argument)),

    provideCodeActions: async (document, range, context, token, next) =>
      (await next(document, range, context, token))?.map(openingNewFile),

    // After a refusal VS Code says nothing and asks its own Markdown rename, which breaks links.
    prepareRename: async (document, position, token, next) => {
      try {
        return await next(document, position, token);
      } catch (error) {
        report(error);
        await vscode.commands.executeCommand("editor.cancelOperation");
        return new vscode.Range(position, position);
      }
    },

    // The server renames, so that it is one change in history. An empty edit ends the matter.
    provideRenameEdits: async (document, position, name) => {
      const cursor = { uri: document.uri.toString(), range: { start: position, end: position } };
      const { rows } = await server.request("editor/choices", { ...cursor, command: "rename" });
      if (!rows[0]) return null;
      await changes.make("hme.rename", { ...rows[0].target, name }).catch(report);
      return new vscode.WorkspaceEdit();
    },
  };
}

/** A fix that creates a note leaves it to be written, which VS Code would do out of sight. */
function openingNewFile(action: vscode.Command | vscode.CodeAction) {
  if (!(action instanceof vscode.CodeAction)) return action;
  const created = action.edit?.entries().find(([uri]) => !existsSync(uri.fsPath));
  if (created) action.command ??= opening({ uri: created[0].toString(), line: 0 });
  return action;
}
