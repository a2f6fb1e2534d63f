/** The Memory view. The server lays it out; without rows, package.json says what to do next. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { icon, opening, setContext } from "./display";
import type { Row, Tree } from "./protocol";
import type { Server } from "./server";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

export class MemoryView implements vscode.TreeDataProvider<Row> {
  private readonly changes = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView("hme-ls.memory", { treeDataProvider: this });
  private readonly expanded = new Set<string>();
  private rows: Row[] = [];

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    const update = () => this.update().catch((error) => this.server.log.error(error));
    this.view.onDidChangeVisibility(update);
    this.view.onDidExpandElement(({ element }) => this.expanded.add(element.key) && update());
    this.view.onDidCollapseElement(({ element }) => this.expanded.delete(element.key));
    return vscode.Disposable.from(this.view, this.server.onDidChange(update));
  }

  getChildren(row?: Row): Row[] {
    return row ? (row.children ?? []) : this.rows;
  }

  /** Tooltips are strings, never Markdown, so that memory text cannot load or run anything. */
  getTreeItem(row: Row): vscode.TreeItem {
    return {
      id: row.key,
      label: row.label,
      description: row.description,
      tooltip: row.tooltip,
      iconPath: icon(row),
      contextValue: row.can?.join(" "),
      command: row.location && opening(row.location),
      collapsibleState: !row.children ? None : row.isOpen ? Expanded : Collapsed,
    };
  }

  /** A hidden view costs the server nothing. */
  private async update(): Promise<void> {
    if (!this.view.visible) return;
    let tree: Tree | undefined;
    if (this.server.state === "running") {
      tree = await this.server.request("editor/view", { expanded: [...this.expanded] });
    }
    void setContext("state", tree?.state ?? this.server.state);
    void setContext("hasOffers", tree?.hasOffers);
    const rows = tree?.rows ?? [];
    if (haveSameKeys(this.rows, rows)) {
      const changed = takeChanges(this.rows, rows);
      if (changed.length) this.changes.fire(changed);
    } else {
      this.rows = rows;
      this.changes.fire(undefined);
    }
  }
}

/**
 * Copy what differs into the rows on show, and return the rows to redraw. VS Code forgets the rows
 * that it is redrawing and drops a click on one of them, so as few as possible are.
 */
function takeChanges(shown: Row[], fresh: Row[]): Row[] {
  return shown.flatMap((row, index) => {
    const { children: before = [], ...old } = row;
    const { children: after = [], ...now } = fresh[index] ?? row;
    if (isDeepStrictEqual(old, now) && haveSameKeys(before, after)) {
      return takeChanges(before, after);
    }
    for (const field of Object.keys(row)) Reflect.deleteProperty(row, field);
    return Object.assign(row, fresh[index]);
  });
}

function haveSameKeys(one: Row[], other: Row[]): boolean {
  return one.length === other.length && one.every(({ key }, index) => key === other[index]?.key);
}
