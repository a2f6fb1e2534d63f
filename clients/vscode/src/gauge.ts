/** The status bar gauge: how close the fullest file of the active folder is to its cap. */

import * as vscode from "vscode";
import { fill, percent, TIERS } from "./display";
import { activeFolder, folders, inFolder } from "./folders";
import type { Gauge, Status } from "./protocol";
import type { Server } from "./server";

export function createGauge(): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem("gauge", vscode.StatusBarAlignment.Right);
  item.name = "Memory";
  item.command = "hme-ls.memory.focus";
  return item;
}

export async function updateGauge(server: Server, item: vscode.StatusBarItem): Promise<void> {
  const folder = inFolder(activeFolder() ?? folders()[0]);
  const status = server.isRunning ? await server.request("server/status", folder) : undefined;
  const gauge = status && fullest(status);
  if (!gauge) return item.hide();
  const lines = gauges(status).map((one) => `${TIERS[one.tier].title}, ${one.scope}: ${fill(one)}`);
  const faults = status.unreadable.map(({ path }) => `Cannot read ${path}`);
  const needsCare = gauge.used > gauge.limit || faults.length > 0;
  item.text = `$(${needsCare ? "warning" : "database"}) Memory ${percent(gauge)}`;
  item.tooltip = [...lines, ...faults].join("\n");
  item.backgroundColor = needsCare
    ? new vscode.ThemeColor("statusBarItem.warningBackground")
    : undefined;
  item.show();
}

export function fullest(status: Status, admits = (_: Gauge) => true): Gauge | undefined {
  const share = ({ used, limit }: Gauge) => used / limit;
  return gauges(status)
    .filter(admits)
    .sort((a, b) => share(b) - share(a))[0];
}

function gauges(status: Status): Gauge[] {
  return status.stores.flatMap((store) => (store.exists ? store.gauges : []));
}
