/** Recall as you type: the agent's own search, without counting as a use. */

import * as vscode from "vscode";
import { entryItem, location, reporting } from "./display";
import { chooseFolder } from "./folders";
import type { Server } from "./server";

const MOST_HITS = 30;

export async function recall(server: Server): Promise<void> {
  const folder = await chooseFolder();
  if (!folder) return;
  const picker = vscode.window.createQuickPick<ReturnType<typeof entryItem>>();
  picker.title = "Recall";
  picker.placeholder = "Search every tier, as the agent does";
  // VS Code reorders by its own match on the label unless told not to. Its types omit the switch.
  Object.assign(picker, { sortByLabel: false });

  picker.onDidChangeValue(
    reporting(async (query) => {
      const params = { ...folder, query, limit: MOST_HITS, peek: true } as const;
      const { hits } = query.trim() ? await server.request("recall", params) : { hits: [] };
      if (query !== picker.value) return;
      picker.items = hits.map((hit) => ({ ...entryItem(hit), alwaysShow: true }));
    }),
  );
  picker.onDidAccept(() => {
    const [picked] = picker.selectedItems;
    if (!picked) return;
    picker.hide();
    void vscode.commands.executeCommand("vscode.open", ...location(picked.entry));
  });
  picker.onDidHide(() => picker.dispose());
  picker.show();
}
