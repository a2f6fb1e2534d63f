/** Finding the hme-ls program, and saying what to do when it is missing or does not start. */

import { basename, isAbsolute } from "node:path";
import * as vscode from "vscode";
import which from "which";
import { inert } from "./display";

function programName(): string {
  return vscode.workspace.getConfiguration("hme-ls").get("path", "") || "hme-ls";
}

export async function findProgram(): Promise<string | null> {
  const name = programName();
  const isRelative = !isAbsolute(name) && basename(name) !== name;
  return isRelative ? null : which(name, { nothrow: true });
}

export async function explainMissing(): Promise<void> {
  const message =
    `The program "${programName()}" was not found. Install it with "uv tool install ." or ` +
    `"pipx install ." in a checkout of hme-ls, or set hme-ls.path to its absolute path.`;
  const choice = await vscode.window.showErrorMessage(inert(message), "Set Path", "Try Again");
  if (choice === "Set Path") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "hme-ls.path");
  } else if (choice) {
    await vscode.commands.executeCommand("hme-ls.restart");
  }
}

export async function explainFailure(): Promise<void> {
  const message = "hme-ls is installed, but it failed. The log says why.";
  const choice = await vscode.window.showErrorMessage(message, "Show Log", "Try Again");
  if (choice) {
    await vscode.commands.executeCommand(`hme-ls.${choice === "Show Log" ? "showLog" : "restart"}`);
  }
}
