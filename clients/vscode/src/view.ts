/** The Memory view: candidates, then each project and global memory, by tier. */

import * as vscode from "vscode";
import { summary } from "./candidates";
import { fill, label, location, oneLine, open, percent, TIERS, where } from "./display";
import { traits } from "./entries";
import { folders, inFolder } from "./folders";
import { fullest } from "./gauge";
import type { Candidate, Entry, In, Scope, Status, Tier } from "./protocol";
import type { Server } from "./server";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
/** A longer list would push the rest out of sight, and be redrawn at every write. */
const MOST_OPEN = 100;
const WARNING = new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"));

/** Tooltips are strings, never Markdown, so that memory text cannot load or run anything. */
interface Row extends vscode.TreeItem, In {
  children?: () => Row[] | Promise<Row[]>;
  entry?: Entry;
  candidate?: Candidate;
}

/** VS Code asks for rows only while they show, so a hidden view costs the server nothing. */
export function createView(server: Server): vscode.Disposable {
  return vscode.window.createTreeView<Row>("hme-ls.memory", {
    treeDataProvider: {
      onDidChangeTreeData: server.onDidChange,
      getTreeItem: (row) => row,
      getChildren: (row) => (!server.isRunning ? [] : row ? row.children?.() : topRows(server)),
    },
  });
}

async function topRows(server: Server): Promise<Row[]> {
  const faults = new Map<string, Row>();
  const candidates = new Map<string, Row>();
  const projects: Row[] = [];
  let global: Row | undefined;
  for (const folder of folders().length ? folders() : [undefined]) {
    const within = inFolder(folder);
    const status = await server.request("server/status", within);
    for (const { path, cause } of status.unreadable) faults.set(path, faultRow(path, cause));
    for (const notice of status.notices) faults.set(notice, { label: notice, iconPath: WARNING });
    for (const candidate of (await server.request("candidate/list", within)).candidates) {
      candidates.set(candidate.path, candidateRow(within, candidate));
    }
    if (folder) {
      const row = scopeRow(server, within, status, "project");
      projects.push({ ...row, label: "Project", description: folder.name });
    }
    global ??= { ...scopeRow(server, within, status, "global"), label: "Global" };
  }
  const waiting: Row = {
    id: "candidates",
    label: "Candidates",
    description: `${candidates.size}`,
    tooltip: "Lessons that wait for you. The agent does not see them.",
    iconPath: new vscode.ThemeIcon("inbox"),
    collapsibleState: Expanded,
    children: () => [...candidates.values()],
  };
  const above = [...faults.values(), ...(candidates.size ? [waiting] : [])];
  return [...above, ...projects, ...(global ? [global] : [])];
}

function scopeRow(server: Server, within: In, status: Status, scope: Scope): Row {
  const id = `${scope} ${within.workspace}`;
  const tierRow = (tier: Tier, entries: Entry[]): Row => {
    const gauge = fullest(status, (gauge) => gauge.scope === scope && gauge.tier === tier);
    const startsOpen = tier !== "archive" && entries.length <= MOST_OPEN;
    return {
      // VS Code remembers by id whether a row is open, and an empty one cannot be.
      id: `${id} ${tier} ${entries.length > 0}`,
      label: TIERS[tier].title,
      description: `${entries.length}${gauge?.used ? ` · ${percent(gauge)} full` : ""}`,
      tooltip: `${TIERS[tier].meaning}${gauge ? `\n${fill(gauge)}` : ""}`,
      iconPath: new vscode.ThemeIcon(TIERS[tier].icon),
      collapsibleState: !entries.length ? None : startsOpen ? Expanded : Collapsed,
      children: () => entries.map((entry) => entryRow(within, entry)),
    };
  };
  return {
    id,
    iconPath: new vscode.ThemeIcon(scope === "global" ? "globe" : "root-folder"),
    collapsibleState: Expanded,
    children: async () => {
      const { entries } = await server.request("memory/list", { ...within, scope });
      const of = (tier: Tier) => entries.filter((entry) => entry.tier === tier);
      return (Object.keys(TIERS) as Tier[]).map((tier) => tierRow(tier, of(tier)));
    },
  };
}

function entryRow(within: In, entry: Entry): Row {
  return {
    ...within,
    entry,
    id: `${within.workspace} ${entry.id}`,
    label: label(entry),
    description: entry.category ?? oneLine(entry.description ?? ""),
    tooltip: `${oneLine(entry.text, 600)}\n\n${where(entry)}`,
    contextValue: traits(entry).join(" "),
    command: open(...location(entry)),
  };
}

function candidateRow(within: In, candidate: Candidate): Row {
  return {
    ...within,
    candidate,
    id: candidate.path,
    label: summary(candidate),
    tooltip: candidate.text,
    contextValue: "candidate",
    command: open(vscode.Uri.file(candidate.path)),
  };
}

function faultRow(path: string, cause: string): Row {
  const resourceUri = vscode.Uri.file(path);
  const tooltip = `${path} cannot be read: ${cause}`;
  return {
    resourceUri,
    description: cause,
    tooltip,
    iconPath: WARNING,
    command: open(resourceUri),
  };
}
