/** Upkeep: show the report of a preview, then do the steps that the user ticks. */

import * as vscode from "vscode";
import { confirm, inert, label, where } from "./display";
import { chooseFolder } from "./folders";
import { Pages } from "./pages";
import type { Entry, In, Pair, Report } from "./protocol";
import type { Server } from "./server";

/** Without a pair, the step is everything that needs no judgement. */
type Step = vscode.QuickPickItem & { pair?: Pair };

export class Upkeep {
  readonly pages = new Pages<In>("hme-ls-upkeep", (folder) => this.preview(folder).then(describe));

  constructor(private readonly server: Server) {}

  async run(): Promise<void> {
    const folder = await chooseFolder();
    if (!folder) return;
    this.pages.refresh();
    await vscode.window.showTextDocument(this.pages.uri("Upkeep Preview", folder));
    const offered = steps(await this.preview(folder));
    if (!offered.length) return;
    const chosen = await vscode.window.showQuickPick(offered, {
      title: "Run Upkeep",
      placeHolder: "Tick what to do. History keeps whatever is archived.",
      canPickMany: true,
      ignoreFocusOut: true,
    });
    if (chosen?.length) await this.apply(folder, chosen).finally(() => this.pages.refresh());
  }

  private preview(folder: In): Promise<Report> {
    return this.server.request("memory/maintain", { ...folder, preview: true });
  }

  private async apply(folder: In, chosen: Step[]): Promise<void> {
    const gone = new Set<string>();
    for (const { pair } of chosen) {
      if (!pair) {
        const report = await this.server.change("memory/maintain", { ...folder, preview: false });
        for (const { older } of report.archived) gone.add(older.id);
      } else if (!gone.has(pair.older.id) && !gone.has(pair.newer.id)) {
        const params = { ...folder, id: pair.older.id, other: pair.newer.id };
        gone.add((await this.server.change("memory/confirmDuplicate", params)).older.id);
      }
    }
    confirm(`Upkeep done: ${gone.size} archived`);
  }
}

function steps({ archived, repaired, nearDuplicates }: Report): Step[] {
  const routine = {
    label: "Archive twins and repair indexes",
    description: `twins: ${archived.length}, indexes: ${repaired.length}`,
    picked: true,
  };
  const judged = nearDuplicates.map((pair) => ({
    pair,
    label: inert(`Archive: ${label(pair.older)}`),
    detail: inert(`Keep: ${label(pair.newer)}`),
  }));
  return archived.length || repaired.length ? [routine, ...judged] : judged;
}

function describe(report: Report): string {
  const named = (entry: Entry) => `${label(entry)}  (${where(entry)})`;
  const pair = ({ older, newer }: Pair) => `older: ${named(older)}\n  newer: ${named(newer)}`;
  const sections = Object.entries({
    "Twins that differ only in spacing. Upkeep archives the older.": report.archived.map(pair),
    "Indexes that are out of date. Upkeep repairs them.": report.repaired,
    "Near-duplicates. Tick one to archive the older.": report.nearDuplicates.map(pair),
    "Similar entries that you might merge by hand.": report.mergeCandidates.map(pair),
    "Notes that their index does not list.": report.unlisted.map(named),
    "Stores that were skipped.": report.skipped,
  }).filter(([, items]) => items.length);
  const texts = sections.map(([title, items]) => `## ${title}\n\n- ${items.join("\n- ")}\n`);
  return texts.join("\n") || "Nothing needs tidying.\n";
}
