/** How rows and messages are shown. Memory text passes through here, and stays text. */

import * as vscode from "vscode";
import type { Location, Row, Rows } from "./protocol";

export type Item = vscode.QuickPickItem & { row: Row };

/** Notifications turn `[a](command:b)` into a link, and lists turn `$(a)` into an icon. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function icon({ icon }: Row): vscode.ThemeIcon | undefined {
  const color = icon === "warning" ? new vscode.ThemeColor("list.warningForeground") : undefined;
  return icon ? new vscode.ThemeIcon(icon, color) : undefined;
}

export function item(row: Row): Item {
  return {
    row,
    label: inert(row.label),
    iconPath: icon(row),
    description: row.description && inert(row.description),
    detail: row.detail && inert(row.detail),
  };
}

export async function pick({ title, rows }: Rows, placeHolder: string): Promise<Row | undefined> {
  const options = { title: inert(title), placeHolder, matchOnDetail: true };
  return (await vscode.window.showQuickPick(rows.map(item), options))?.row;
}

/** A list that the server fills and orders for what is typed. */
export function createSearchList<T extends vscode.QuickPickItem>(): vscode.QuickPick<T> {
  const list = vscode.window.createQuickPick<T>();
  // VS Code reorders by its own match on the label unless told not to. Its types omit the switch.
  Object.assign(list, { sortByLabel: false });
  list.onDidHide(() => list.dispose());
  return list;
}

export function opening({ uri, line }: Location): vscode.Command {
  const options = line ? [{ selection: new vscode.Range(line, 0, line, 0) }] : [];
  return { command: "vscode.open", title: "Open", arguments: [vscode.Uri.parse(uri), ...options] };
}

export async function reveal(location: Location | null | undefined): Promise<void> {
  if (!location) return;
  const { command, arguments: args = [] } = opening(location);
  await vscode.commands.executeCommand(command, ...args);
}

export function confirm(message: string): void {
  vscode.window.setStatusBarMessage(`$(check) ${inert(message)}`, 5000);
}

export function report(error: unknown): void {
  const message = error instanceof Error ? error.message : `${error}`;
  // Without a button, the message is cut to one line, before it says what to do.
  void vscode.window.showErrorMessage(inert(message), "OK");
}

/** Wrap an action so that its failure is shown as plain text. Refusals quote entries. */
export function reporting<A extends unknown[], R>(action: (...args: A) => Promise<R>) {
  return (...args: A): Promise<R | undefined> => action(...args).catch((e) => void report(e));
}

export function setContext(name: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", `hme-ls.${name}`, value);
}
