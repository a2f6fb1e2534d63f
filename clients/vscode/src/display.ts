/** How entries are named and shown. Memory text passes through here, and stays text. */

import * as vscode from "vscode";
import type { Entry, Gauge, Tier } from "./protocol";

export const TIERS: Record<Tier, { title: string; icon: string; meaning: string }> = {
  core: { title: "Core", icon: "pinned", meaning: "The agent always sees these facts." },
  note: { title: "Notes", icon: "note", meaning: "The agent sees one index line for each." },
  archive: { title: "Archive", icon: "archive", meaning: "The agent finds these with recall." },
};

/** Notifications turn `[a](command:b)` into a link, and lists turn `$(a)` into an icon. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function oneLine(text: string, length = 200): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > length ? `${line.slice(0, length).replace(/\p{Cs}$/u, "")}…` : line;
}

export function label(entry: Entry): string {
  return oneLine(entry.name ?? entry.text);
}

export function where(entry: Entry): string {
  return [entry.scope, entry.tier, entry.category].filter(Boolean).join(" · ");
}

export function fill({ used, limit, unit }: Gauge): string {
  return `${used.toLocaleString("en")} of ${limit.toLocaleString("en")} ${unit}`;
}

export function percent({ used, limit }: Gauge): string {
  return `${Math.floor((100 * used) / limit)}%`;
}

export function entryItem(entry: Entry): vscode.QuickPickItem & { entry: Entry } {
  return {
    entry,
    label: inert(label(entry)),
    iconPath: new vscode.ThemeIcon(TIERS[entry.tier].icon),
    description: where(entry),
    detail: entry.name === null ? undefined : inert(oneLine(entry.text)),
  };
}

/** The arguments of `vscode.open` that lead to an entry. */
export function location({ path, line }: Entry): [vscode.Uri, vscode.TextDocumentShowOptions] {
  return [vscode.Uri.file(path), { selection: new vscode.Range(line, 0, line, 0) }];
}

export function open(...args: unknown[]): vscode.Command {
  return { command: "vscode.open", title: "Open", arguments: args };
}

export function confirm(message: string): void {
  vscode.window.setStatusBarMessage(`$(check) ${inert(oneLine(message, 80))}`, 5000);
}

/** Wrap an action so that its failure is shown as plain text. Refusals quote entries. */
export function reporting<A extends unknown[], R>(action: (...args: A) => Promise<R>) {
  return async (...args: A): Promise<R | undefined> => {
    try {
      return await action(...args);
    } catch (error) {
      const message = error instanceof Error ? error.message : `${error}`;
      // Without a button, the message is cut to one line, before it says what to do.
      void vscode.window.showErrorMessage(inert(message), "OK");
      return undefined;
    }
  };
}
