/** History: pick a change, see it as a diff, and roll it back from there. */

import * as vscode from "vscode";
import { inert, label, oneLine, where } from "./display";
import { type Clicked, inEditor, move } from "./entries";
import { chooseFolder } from "./folders";
import { Pages } from "./pages";
import type { Change, Entry, In } from "./protocol";
import type { Server } from "./server";

const MOST_CHANGES = 200;

interface Side extends In {
  id: string;
  change: string;
  side: "before" | "after";
}

export class History {
  readonly pages = new Pages<Side>("hme-ls-change", (side) => this.render(side));

  constructor(private readonly server: Server) {}

  /** With no entry at hand it lists every change, which is how a removed entry is found. */
  async show(clicked: Clicked): Promise<void> {
    const row = clicked && "entry" in clicked ? clicked : undefined;
    const entry = row?.entry ?? (await inEditor(this.server)).entries[0];
    const folder = row ? { workspace: row.workspace } : await chooseFolder();
    if (!folder) return;
    const changes = await this.changes(folder, entry?.id);
    const picked = await vscode.window.showQuickPick(changes.flatMap(changeItem), {
      title: entry ? inert(`History of ${oneLine(label(entry), 60)}`) : "History",
      placeHolder: changes.length ? "Pick a change to see it or roll it back" : "No changes yet.",
      matchOnDescription: true,
      matchOnDetail: true,
    });
    if (!picked) return;
    const key = { ...folder, id: picked.entry.id, change: picked.change.id };
    await vscode.commands.executeCommand(
      "vscode.diff",
      this.pages.uri("Before", { ...key, side: "before" }),
      this.pages.uri("After", { ...key, side: "after" }),
      `${oneLine(label(picked.entry), 40)} (${picked.change.action})`,
    );
  }

  async rollBack(uri = vscode.window.activeTextEditor?.document.uri): Promise<void> {
    if (uri?.scheme !== this.pages.scheme) return;
    const { workspace, id, change } = this.pages.key(uri);
    await move(this.server, "hme.rollback", { workspace, ids: [id], change }, "Rolled back");
  }

  private async changes(folder: In, id?: string): Promise<Change[]> {
    const params = { ...folder, id, limit: MOST_CHANGES };
    return (await this.server.request("memory/history", params)).changes;
  }

  private async render({ workspace, id, change, side }: Side): Promise<string> {
    const changes = await this.changes({ workspace }, id);
    const position = changes.findIndex((other) => other.id === change);
    const { before, after } = changes[position] ?? { before: [], after: [] };
    if (side === "before") return before.map(describe).join("\n");

    // The whole of what a change left is in the next change to it, or else still in memory.
    const later = changes.slice(0, position).flatMap((other) => other.before);
    const whole = async (outline: Entry) =>
      later.findLast((version) => version.id === outline.id) ??
      this.server.request("memory/read", { workspace, id: outline.id, peek: true }).then(
        ({ entry }) => entry,
        () => outline,
      );
    return (await Promise.all(after.map(whole))).map(describe).join("\n");
  }
}

function changeItem(change: Change) {
  const entry = change.after[0] ?? change.before[0];
  if (!entry) return [];
  const when = new Date(change.at).toLocaleString(vscode.env.language);
  const detail = inert(`${change.action} by ${change.author}, ${when}`);
  return { change, entry, label: inert(label(entry)), description: where(entry), detail };
}

function describe(entry: Entry): string {
  const { name, description, evidence } = entry;
  const fields = Object.entries({
    name,
    description,
    evidence,
    related: entry.related?.join(", "),
  });
  const head = fields.filter(([, value]) => value).map(([key, value]) => `${key}: ${value}`);
  return [where(entry), ...head, "", entry.text, ""].join("\n");
}
