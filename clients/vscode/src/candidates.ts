/** Accepting and discarding the candidates in the view. */

import * as vscode from "vscode";
import { confirm, reveal } from "./display";
import type { Location, Row } from "./protocol";
import type { Server } from "./server";
import { closeTabs, documentAt } from "./unsaved";

function candidate(row: Row | null): Row & { subject: string; location: Location } {
  if (!row?.subject || !row.location) throw new Error("The view was being redrawn. Try again.");
  return { ...row, subject: row.subject, location: row.location };
}

export async function accept(server: Server, row: Row | null): Promise<void> {
  const { target, subject, location } = candidate(row);
  const name = await vscode.window.showInputBox({
    title: "Accept Candidate",
    prompt: "Name the new note",
    placeHolder: "running-tests",
    ignoreFocusOut: true,
  });
  if (!name) return;
  const document = documentAt(location.uri);
  if (document?.isDirty && !(await document.save())) return;
  const { entry } = await server.change("candidate/accept", {
    ...target,
    candidate: subject,
    name,
  });
  await reveal({ uri: vscode.Uri.file(entry.path).toString(), line: 0 });
  await closeTabs(location.uri);
}

export async function discard(server: Server, clicked: Row | null): Promise<void> {
  const row = candidate(clicked);
  const options = { modal: true, detail: row.label };
  const question = "Discard this candidate? History does not keep it.";
  if (!(await vscode.window.showWarningMessage(question, options, "Discard"))) return;
  await server.change("candidate/discard", { ...row.target, candidate: row.subject });
  await closeTabs(row.location.uri);
  confirm(`Discarded: ${row.label}`);
}
