/** Which folder's memory a command is about. */

import * as vscode from "vscode";
import type { In } from "./protocol";
import type { Server } from "./server";

export function folders(): vscode.WorkspaceFolder[] {
  return (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
}

export function activeUri(): string | undefined {
  return vscode.window.activeTextEditor?.document.uri.toString();
}

/** The active file's folder, or the only one, or the one that the user picks, if they do. */
export async function chooseFolder(server: Server): Promise<In | undefined> {
  const { workspace } = await server.request("editor/file", { uri: activeUri() });
  if (workspace || folders().length < 2)
    return { workspace: workspace ?? folders()[0]?.uri.fsPath };
  const picked = await vscode.window.showWorkspaceFolderPick({ placeHolder: "Whose memory?" });
  return picked && { workspace: picked.uri.fsPath };
}

/** A page's title, with the folder's name where there are several. */
export function titled(title: string, { workspace }: In): string {
  const folder = folders().find(({ uri }) => uri.fsPath === workspace);
  return folder && folders().length > 1 ? `${title} (${folder.name})` : title;
}
