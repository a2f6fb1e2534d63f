/** Which folder's memory a view or a command is about. */

import * as vscode from "vscode";
import type { In } from "./protocol";

export function folders(): vscode.WorkspaceFolder[] {
  return (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
}

export function inFolder(folder: vscode.WorkspaceFolder | undefined): In {
  return { workspace: folder?.uri.fsPath };
}

export function activeFolder(): vscode.WorkspaceFolder | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === "file" ? vscode.workspace.getWorkspaceFolder(uri) : undefined;
}

/** The active file's folder, or the only one, or the one that the user picks, if they do. */
export async function chooseFolder(): Promise<In | undefined> {
  const active = activeFolder();
  if (active || folders().length < 2) return inFolder(active ?? folders()[0]);
  const picked = await vscode.window.showWorkspaceFolderPick({ placeHolder: "Whose memory?" });
  return picked && inFolder(picked);
}
