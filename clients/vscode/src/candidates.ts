/** Accepting and discarding the candidates in the view. */

import * as vscode from "vscode";
import { confirm, location, oneLine } from "./display";
import type { Candidate, In } from "./protocol";
import type { Server } from "./server";

export type Waiting = In & { candidate: Candidate };

/** A candidate's name is only a time, so it goes by the call that worked. */
export function summary({ name, text }: Candidate): string {
  return oneLine(/^- Worked: (.+)/m.exec(text)?.[1] ?? name);
}

export async function accept(server: Server, { workspace, candidate }: Waiting): Promise<void> {
  const name = await vscode.window.showInputBox({
    title: "Accept Candidate",
    prompt: "Name the new note",
    placeHolder: "running-tests",
  });
  if (!name) return;
  const params = { workspace, candidate: candidate.name, name };
  const { entry } = await server.change("candidate/accept", params);
  await vscode.commands.executeCommand("vscode.open", ...location(entry));
}

export async function discard(server: Server, { workspace, candidate }: Waiting): Promise<void> {
  const options = { modal: true, detail: summary(candidate) };
  const question = "Discard this candidate? History does not keep it.";
  if (!(await vscode.window.showWarningMessage(question, options, "Discard"))) return;
  await server.change("candidate/discard", { workspace, candidate: candidate.name });
  confirm(`Discarded: ${summary(candidate)}`);
}
