/** Upkeep: show the report of a preview, then do exactly the steps that the user ticks. */

import * as vscode from "vscode";
import type { Changes } from "./changes";
import { inert, item } from "./display";
import { chooseFolder, titled } from "./folders";
import { Pages } from "./pages";
import type { In, Step } from "./protocol";
import type { Server } from "./server";

type Choice = vscode.QuickPickItem & { step?: Step };

export class Upkeep {
  readonly pages = new Pages<In>("hme-ls-upkeep", async (folder) => {
    return (await this.server.request("editor/upkeep", folder)).report;
  });

  constructor(
    private readonly server: Server,
    private readonly changes: Changes,
  ) {}

  async run(): Promise<void> {
    const folder = await chooseFolder(this.server);
    if (!folder) return;
    this.pages.refresh();
    await vscode.window.showTextDocument(this.pages.uri(titled("Upkeep Preview", folder), folder));
    const { steps } = await this.server.request("editor/upkeep", folder);
    const chosen = steps.length ? await choose(titled("Run Upkeep", folder), steps) : [];
    if (!chosen.length) return;
    await this.changes
      .make("hme.tidy", { ...folder, steps: chosen.map((step) => step.plan) })
      .finally(() => this.pages.refresh());
  }
}

function choose(title: string, steps: Step[]): Promise<Step[]> {
  const list = vscode.window.createQuickPick<Choice>();
  list.title = title;
  list.placeholder = "Tick what to do. History keeps whatever is archived.";
  list.canSelectMany = list.ignoreFocusOut = true;
  list.items = steps.flatMap((step, index): Choice[] => {
    const heading = { label: inert(step.heading), kind: vscode.QuickPickItemKind.Separator };
    const isFirst = step.choice !== steps[index - 1]?.choice;
    return [...(isFirst ? [heading] : []), { ...item(step.row), step }];
  });
  let ticked = list.items.filter(({ step }) => step?.isRoutine);
  list.selectedItems = ticked;

  // Ticking one entry of a pair clears the other.
  list.onDidChangeSelection((selected) => {
    const newestLast = [...selected].sort((a, b) => +ticked.includes(b) - +ticked.includes(a));
    ticked = [...new Map(newestLast.map((choice) => [choice.step?.choice, choice])).values()];
    if (ticked.length < selected.length) list.selectedItems = ticked;
  });
  list.show();
  return new Promise<Step[]>((resolve) => {
    list.onDidAccept(() => resolve(ticked.flatMap(({ step }) => step ?? [])));
    list.onDidHide(() => resolve([]));
  }).finally(() => list.dispose());
}
