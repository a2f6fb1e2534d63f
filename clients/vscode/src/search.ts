/** Looking entries up: as the agent's recall does, as its reminders do, and by a source file. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { createSearchList, type Item, inert, item, pick, reporting, reveal } from "./display";
import { chooseFolder } from "./folders";
import type { Row } from "./protocol";
import type { Server } from "./server";

const PLACEHOLDERS = {
  "editor/recall": "Search every tier, as the agent does",
  "editor/reminder": "Type a prompt, to see what the agent would be reminded of",
};

export async function search(server: Server, method: keyof typeof PLACEHOLDERS): Promise<void> {
  const folder = await chooseFolder(server);
  if (!folder) return;
  const list = createSearchList<Item>();
  list.placeholder = PLACEHOLDERS[method];
  let shown: Row[] = [];
  const fill = reporting(async (query: string) => {
    const { title, rows } = await server.request(method, { ...folder, query });
    if (query !== list.value) return;
    list.title = inert(title);
    // Setting them again would move the selection back to the top.
    if (isDeepStrictEqual(rows, shown)) return;
    shown = rows;
    list.items = rows.map((row) => ({ ...item(row), alwaysShow: true }));
  });
  // The title follows the model's progress, and the hits improve with it.
  const following = server.onDidChange(() => server.state === "running" && fill(list.value));
  list.onDidHide(() => following.dispose());
  list.onDidChangeValue(fill);
  list.onDidAccept(() => {
    const location = list.selectedItems[0]?.row.location;
    if (!location) return;
    list.hide();
    void reveal(location);
  });
  list.show();
  await fill("");
}

export async function showCiting(
  server: Server,
  uri = vscode.window.activeTextEditor?.document.uri,
): Promise<void> {
  if (!uri) throw new Error("Open a source file first.");
  const citing = await server.request("editor/citing", { uri: uri.toString() });
  const placeHolder = citing.rows.length ? "Pick an entry to open it" : "No entry cites this.";
  await reveal((await pick(citing, placeHolder))?.location);
}
