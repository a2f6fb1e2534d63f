/** What follows the active file: the status bar gauge, and the commands in the editor's menu. */

import * as vscode from "vscode";
import { inert, setContext } from "./display";
import { activeUri } from "./folders";
import type { ActiveFile } from "./protocol";
import type { Server } from "./server";

const STOPPED = {
  text: "Memory stopped",
  tooltip: "hme-ls was stopped, so nothing follows your agent. Click to reconnect.",
  needsCare: true,
};

export class Gauge {
  readonly item = vscode.window.createStatusBarItem("gauge", vscode.StatusBarAlignment.Right);

  constructor(private readonly server: Server) {
    this.item.name = "Memory";
  }

  async update(): Promise<void> {
    const { state } = this.server;
    const uri = activeUri();
    const file = state === "running" ? await this.server.request("editor/file", { uri }) : null;
    if (uri !== activeUri() || state !== this.server.state) return;
    this.draw(state === "stopped" ? STOPPED : (file?.gauge ?? null));
    this.item.command = state === "stopped" ? "hme-ls.restart" : "hme-ls.memory.focus";
    await setContext("file", file?.can.join(" ") ?? "");
  }

  private draw(gauge: ActiveFile["gauge"]): void {
    if (!gauge) {
      this.item.hide();
      return;
    }
    this.item.text = `$(${gauge.needsCare ? "warning" : "database"}) ${inert(gauge.text)}`;
    this.item.tooltip = gauge.tooltip;
    this.item.backgroundColor = gauge.needsCare
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    this.item.show();
  }
}
