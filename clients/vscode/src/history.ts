/** History: find a change, see it as a diff, and roll it back from there. */

import * as vscode from "vscode";
import type { Changes } from "./changes";
import { createSearchList, inert, item, reporting } from "./display";
import { atCursor, type Clicked, clickedRow } from "./entries";
import { chooseFolder } from "./folders";
import { Pages } from "./pages";
import type { Row, Target } from "./protocol";
import type { Server } from "./server";

interface Side extends Target {
  change: string;
  side: "before" | "after";
}

type Choice = vscode.QuickPickItem & { row?: Row };

const OLDER: Choice = { label: "$(ellipsis) Show older changes", alwaysShow: true };
const EVERYTHING: Choice = {
  label: "$(history) Show the changes to all entries",
  alwaysShow: true,
};

export class History {
  readonly pages = new Pages<Side>("hme-ls-change", async ({ side, ...change }) => {
    return (await this.server.request("editor/change", change))[side];
  });

  constructor(
    private readonly server: Server,
    private readonly changes: Changes,
  ) {}

  /** With no entry at hand it lists every change, which is how a removed entry is found. */
  async show(clicked: Clicked): Promise<void> {
    const row = clickedRow(clicked) ?? (await atCursor(this.server, "history"))[0];
    await (row?.target ? this.list(row.target) : this.showAll());
  }

  async showAll(): Promise<void> {
    const folder = await chooseFolder(this.server);
    if (folder) await this.list(folder);
  }

  async rollBack(uri = vscode.window.activeTextEditor?.document.uri): Promise<void> {
    if (uri?.scheme !== this.pages.scheme) return;
    const { side: _, ...change } = this.pages.key(uri);
    const { later } = await this.server.request("editor/undone", change);
    const options = { modal: true, detail: later.join("\n") };
    const question = "Rolling back to before this change also undoes these later ones.";
    if (later.length && !(await vscode.window.showWarningMessage(question, options, "Undo All"))) {
      return;
    }
    await this.changes.make("hme.rollback", { ...change, undoLater: later.length > 0 });
  }

  private async list(first: Target): Promise<void> {
    const list = createSearchList<Choice>();
    list.placeholder = "Pick a change, or search for words from before or after it";
    list.keepScrollPosition = true;
    let target = first;

    const fill = reporting(async (kept: Row[] = []) => {
      const [query, asked, before] = [list.value, target, kept.at(-1)?.subject];
      const page = await this.server.request("editor/history", { ...target, query, before });
      if (query !== list.value || asked !== target) return;
      list.title = inert(page.title);
      const items = [...kept, ...page.rows].map((row) => ({ ...item(row), alwaysShow: true }));
      list.items = [
        ...items,
        ...(page.hasMore ? [OLDER] : []),
        ...(target.ids ? [EVERYTHING] : []),
      ];
      if (kept.length) list.activeItems = items.slice(kept.length, kept.length + 1);
    });
    list.onDidChangeValue(() => fill());
    list.onDidAccept(() => {
      const [picked] = list.selectedItems;
      if (picked === OLDER) return fill(list.items.flatMap(({ row }) => row ?? []));
      if (picked === EVERYTHING) {
        target = { ...target, ids: undefined };
        return fill();
      }
      list.hide();
      return picked?.row && this.showDiff(picked.row);
    });
    list.show();
    await fill();
  }

  private async showDiff({ target, subject: change = "", label }: Row): Promise<void> {
    await vscode.commands.executeCommand(
      "vscode.diff",
      this.pages.uri("Before", { ...target, change, side: "before" }),
      this.pages.uri("After", { ...target, change, side: "after" }),
      [...label].slice(0, 40).join(""),
    );
  }
}
