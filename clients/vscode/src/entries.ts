/** Archive, restore and promote: on a row of the view, at the cursor, or on a picked entry. */

import * as vscode from "vscode";
import { confirm, entryItem, label } from "./display";
import { chooseFolder } from "./folders";
import type { Category, Entry, In, Selection, Target } from "./protocol";
import { DOCUMENTS, type Server } from "./server";

/** What the view passes to a command. The editor's menu passes a URI, and the palette nothing. */
export type Clicked = (In & { entry: Entry }) | vscode.Uri | undefined;

const CATEGORIES: { label: Category; description: string }[] = [
  { label: "facts", description: "what is true" },
  { label: "preferences", description: "how you like things done" },
  { label: "methods", description: "how to do something" },
  { label: "lessons", description: "what went wrong, and what fixed it" },
];

/** The words that the menus in package.json look for. */
export function traits({ tier, scope }: Entry): string[] {
  const move = tier === "archive" ? "restorable" : "archivable";
  return scope === "project" ? ["entry", move, "promotable"] : ["entry", move];
}

export async function archive(server: Server, clicked: Clicked): Promise<void> {
  const target = await findTarget(server, clicked, "archivable");
  const category =
    target && (await vscode.window.showQuickPick(CATEGORIES, { title: "Archive as" }));
  if (category)
    await move(server, "hme.archive", { ...target, category: category.label }, "Archived");
}

export async function restore(server: Server, clicked: Clicked): Promise<void> {
  const target = await findTarget(server, clicked, "restorable");
  if (target) await move(server, "hme.restore", target, "Restored");
}

export async function promote(server: Server, clicked: Clicked): Promise<void> {
  const target = await findTarget(server, clicked, "promotable");
  if (target) await move(server, "hme.promote", target, "Promoted");
}

export async function move(
  server: Server,
  command: string,
  params: Target & { category?: Category; change?: string },
  done: string,
): Promise<void> {
  const { entries } = (await server.execute(command, params)) as { entries: Entry[] };
  confirm(`${done}: ${entries.map(label).join("; ")}`);
}

/** The entries that a range of the active editor touches: by default, its selection. */
export async function inEditor(
  server: Server,
  range = vscode.window.activeTextEditor?.selection as vscode.Range | undefined,
): Promise<{ selection?: Selection; entries: Entry[] }> {
  const document = vscode.window.activeTextEditor?.document;
  if (!range || !document || !vscode.languages.match(DOCUMENTS, document)) return { entries: [] };
  const selection = { uri: document.uri.toString(), range: { start: range.start, end: range.end } };
  return { selection, ...(await server.request("editor/entries", selection)) };
}

/** Show in the editor's menu only the commands that suit the active file. */
export async function updateMenu(server: Server): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  const whole = document?.validateRange(new vscode.Range(0, 0, document.lineCount, 0));
  const { entries } = server.isRunning ? await inEditor(server, whole) : { entries: [] };
  const words = [...new Set(entries.flatMap(traits))].join(" ");
  await vscode.commands.executeCommand("setContext", "hme-ls.file", words);
}

async function findTarget(
  server: Server,
  clicked: Clicked,
  trait: string,
): Promise<Target | undefined> {
  if (clicked && "entry" in clicked) {
    return { ids: [clicked.entry.id], workspace: clicked.workspace };
  }
  const suits = (entry: Entry) => traits(entry).includes(trait);
  const { selection, entries: touched } = await inEditor(server);
  if (touched.some(suits)) return selection;

  const folder = await chooseFolder();
  if (!folder) return undefined;
  const { entries } = await server.request("memory/list", folder);
  const items = entries.filter(suits).map(entryItem);
  const placeHolder = items.length ? "Which entry?" : `No entry is ${trait}.`;
  const picked = await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true });
  return picked && { ids: [picked.entry.id], ...folder };
}
