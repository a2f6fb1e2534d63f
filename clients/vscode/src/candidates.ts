/** Accepting and discarding the candidates in the view. */

import * as vscode from "vscode";
import { confirm, reveal } from "./display";
import type { Row } from "./protocol";
import type { Server } from "./server";
import { closeTabs, documentAt } from "./unsaved";

export async function accept(server: Server, { target, subject, location }: Row): Promise<void> {
  const name = await vscode.window.showInputBox({
    title: "Accept Candidate",
    prompt: "Name the new note",
    placeHolder: "running-tests",
  });
  if (!name || !subject || !location) return;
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

export async function discard(server: Server, row: Row): Promise<void> {
  if (!row.subject || !row.location) return;
  const options = { modal: true, detail: row.label };
  const question = "Discard this candidate? History does not keep it.";
  if (!(await vscode.window.showWarningMessage(question, options, "Discard"))) return;
  await server.change("candidate/discard", { ...row.target, candidate: row.subject });
  await closeTabs(row.location.uri);
  confirm(`Discarded: ${row.label}`);
}
