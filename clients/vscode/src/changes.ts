/** Making a change through the server, and letting Ctrl+Z take back the whole of it. */

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { confirm, reveal, setContext } from "./display";
import type { Done, Target } from "./protocol";
import type { Server } from "./server";
import { closeTabs, execute, filesInTabs } from "./unsaved";

export class Changes {
  private last: Done["undo"] = null;
  private madeIn?: vscode.TextDocument;

  constructor(private readonly server: Server) {}

  async make(command: string, argument: Target & Record<string, unknown>): Promise<Done> {
    const active = vscode.window.activeTextEditor?.document.fileName;
    const shown = filesInTabs().filter(({ fsPath }) => existsSync(fsPath));
    const done = await execute(this.server, command, argument);
    for (const gone of shown.filter(({ fsPath }) => !existsSync(fsPath))) {
      if (gone.fsPath === active) await reveal(done.location);
      await closeTabs(gone.toString());
    }
    confirm(done.summary);
    // An editor's own undo would take back only its file's part of the change.
    await this.remember(argument.uri ? done.undo : null);
    return done;
  }

  async undo(): Promise<void> {
    const last = this.last;
    await this.remember(null);
    if (last) await this.make("hme.rollback", { ...last });
  }

  /** Typing, or going to another file, gives Ctrl+Z back to the editor. */
  watch(): vscode.Disposable {
    const forget = () => this.last && this.remember(null);
    return vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document === this.madeIn && document.isDirty && forget(),
      ),
      vscode.window.onDidChangeActiveTextEditor(
        (editor) => editor && editor.document !== this.madeIn && forget(),
      ),
    );
  }

  private async remember(undo: Done["undo"]): Promise<void> {
    this.last = undo;
    this.madeIn = vscode.window.activeTextEditor?.document;
    await setContext("canUndo", undo !== null);
  }
}
