/** The commands on entries: on a row of the view, at the cursor, or on a picked entry. */

import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { Changes } from "./changes";
import { inert, pick, reveal } from "./display";
import { chooseFolder, titled } from "./folders";
import type { Row, Target } from "./protocol";
import { DOCUMENTS, type Server } from "./server";

/** What the view passes to a command. The editor's menu passes a URI, and the palette nothing. */
export type Clicked = Row | vscode.Uri | null | undefined;

const CATEGORIES = [
  { label: "facts", description: "what is true" },
  { label: "preferences", description: "how you like things done" },
  { label: "methods", description: "how to do something" },
  { label: "lessons", description: "what went wrong, and what fixed it" },
];
const PLACES = [
  { label: "This project", description: "the agent always sees it", scope: "project" },
  { label: "Every project", description: "the agent always sees it", scope: "global" },
  {
    label: "This project's archive",
    description: "the agent is reminded when it matters",
    scope: "project",
    tier: "archive",
  },
];

export function clickedRow(clicked: Clicked): Row | undefined {
  return clicked instanceof vscode.Uri ? undefined : (clicked ?? undefined);
}

/** The entries in the active editor's selection that suit a command. */
export async function atCursor(server: Server, command: string): Promise<Row[]> {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !vscode.languages.match(DOCUMENTS, editor.document)) return [];
  const range = { start: editor.selection.start, end: editor.selection.end };
  const params = { uri: editor.document.uri.toString(), range, command };
  return (await server.request("editor/choices", params)).rows;
}

export class Entries {
  constructor(
    private readonly server: Server,
    private readonly changes: Changes,
  ) {}

  async archive(clicked: Clicked): Promise<void> {
    const rows = await this.find(clicked, "archive");
    if (!rows.length) return;
    const category = await vscode.window.showQuickPick(CATEGORIES, {
      title: inert(`Archive ${rows.length > 1 ? `${rows.length} entries` : `"${rows[0]?.label}"`}`),
      placeHolder: "Under which category?",
      // A redraw of the view can take the focus back.
      ignoreFocusOut: true,
    });
    if (!category) return;
    await this.changes.make("hme.archive", { ...targetOf(rows), category: category.label });
  }

  async move(clicked: Clicked, command: "restore" | "promote"): Promise<void> {
    const rows = await this.find(clicked, command);
    if (rows.length) await this.changes.make(`hme.${command}`, { ...targetOf(rows) });
  }

  async remove(clicked: Clicked): Promise<void> {
    const rows = await this.find(clicked, "remove");
    if (!rows.length) return;
    const options = { modal: true, detail: rows.map((row) => row.label).join("\n") };
    const question = "Remove this from memory? History can bring it back.";
    if (await vscode.window.showWarningMessage(question, options, "Remove")) {
      await this.changes.make("hme.remove", { ...targetOf(rows) });
    }
  }

  /** One line is edited in place. Anything longer is opened in its file. */
  async edit(clicked: Clicked): Promise<void> {
    const [row] = await this.find(clicked, "edit");
    if (!row?.target) return;
    const { text: value } = await this.server.request("editor/text", row.target);
    if (value === null) return reveal(row.location);
    const options = { title: "Edit Entry", value, ignoreFocusOut: true };
    await this.write("hme.edit", row.target, await vscode.window.showInputBox(options), options);
  }

  async remember(value = ""): Promise<void> {
    const folder = await chooseFolder(this.server);
    if (!folder) return;
    const options = {
      title: titled("Remember", folder),
      placeHolder: "One thing that your agent should know",
      value: value.trim().replace(/\s*\n\s*/g, " "),
      ignoreFocusOut: true,
    };
    const text = await vscode.window.showInputBox(options);
    if (!text?.trim()) return;
    const places = PLACES.filter(({ scope }) => folder.workspace || scope === "global");
    const place = await vscode.window.showQuickPick(places, { ...options, placeHolder: "Where?" });
    if (!place) return;
    const destination = { ...folder, scope: place.scope, tier: place.tier };
    await this.write("hme.remember", destination, text, options);
  }

  /** A refusal shows the text again with the reason, so that nothing typed is lost. */
  private async write(
    command: string,
    target: Target,
    typed: string | undefined,
    options: vscode.InputBoxOptions,
  ): Promise<void> {
    let text = typed;
    let takenForSecret: string | undefined;
    while (text?.trim()) {
      try {
        await this.changes.make(command, { ...target, text, allowSecret: text === takenForSecret });
        return;
      } catch (error) {
        if (!(error instanceof ResponseError)) throw error;
        const isSecret = error.data?.reason === "secret";
        takenForSecret = isSecret ? text : undefined;
        const prompt = inert(error.message + (isSecret ? " Confirm to store it as it is." : ""));
        text = await vscode.window.showInputBox({ ...options, value: text, prompt });
      }
    }
  }

  /** They are named by id from here on, so it does not matter if an agent moves their lines. */
  private async find(clicked: Clicked, command: string): Promise<Row[]> {
    const row = clickedRow(clicked);
    const rows = row ? [row] : clicked === null ? [] : await atCursor(this.server, command);
    const folder = rows.length ? undefined : await chooseFolder(this.server);
    if (!folder) return rows;
    const choices = await this.server.request("editor/choices", { ...folder, command });
    const placeHolder = choices.rows.length ? "Which entry?" : `There is no entry to ${command}.`;
    const picked = await pick(choices, placeHolder);
    return picked ? [picked] : [];
  }
}

function targetOf(rows: Row[]): Target {
  return { ...rows[0]?.target, ids: rows.flatMap((row) => row.target?.ids ?? []) };
}
