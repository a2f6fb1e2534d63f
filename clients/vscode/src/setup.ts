/** The first steps: connecting an agent, and using memory that was found on this machine. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import { confirm, inert, pick } from "./display";
import { explainMissing, findProgram } from "./program";
import type { Row } from "./protocol";
import type { Server } from "./server";

/** It runs in a terminal, because it says what it shares and downloads. */
export async function connectAgent(server: Server): Promise<void> {
  const program = await findProgram();
  if (!program) return explainMissing();
  const { hosts } = await server.request("host/list", {});
  hosts.sort((a, b) => +b.found - +a.found);
  const items = hosts.map(({ name, title, found, installed }) => ({
    name,
    label: title,
    description: installed ? "connected" : found ? "found on this machine" : "not found",
  }));
  const picked = await vscode.window.showQuickPick(items, { title: "Connect an Agent" });
  if (!picked) return;
  const install = new vscode.ProcessExecution(program, ["install", picked.name], {
    cwd: homedir(),
  });
  const name = `Connect ${picked.label}`;
  const task = new vscode.Task(
    { type: "process" },
    vscode.TaskScope.Workspace,
    name,
    "hme-ls",
    install,
  );
  await vscode.tasks.executeTask(task);
}

export async function useFound(server: Server, clicked?: Row | null): Promise<void> {
  const row = clicked?.can?.includes("use") ? clicked : await pickOffered(server);
  if (!row?.subject) return;
  const { warnings } = await server.change("store/use", { ...row.target, folder: row.subject });
  for (const warning of warnings) void vscode.window.showWarningMessage(inert(warning), "OK");
  confirm(`Now in use: ${row.label}`);
}

async function pickOffered(server: Server): Promise<Row | undefined> {
  const offered = await server.request("editor/offered", {});
  const question = "Which one? Every agent that you connect will be able to read it.";
  return pick(offered, offered.rows.length ? question : "No other memory was found.");
}
