/** Read-only plain text that has no file: the snapshot, old versions and the upkeep report. */

import * as vscode from "vscode";

/** It wraps lines and colours headings. As Markdown, memory could hold live links and images. */
const LANGUAGE = "hme-ls-page";

export class Pages<Key> implements vscode.TextDocumentContentProvider {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;

  constructor(
    readonly scheme: string,
    private readonly render: (key: Key) => Promise<string>,
  ) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(this.scheme, this),
      vscode.workspace.onDidOpenTextDocument((document) => {
        if (document.uri.scheme === this.scheme && document.languageId !== LANGUAGE) {
          void vscode.languages.setTextDocumentLanguage(document, LANGUAGE);
        }
      }),
    );
  }

  /** The address holds the whole key, so a page comes back after the window reloads. */
  uri(title: string, key: Key): vscode.Uri {
    return vscode.Uri.from({ scheme: this.scheme, path: `/${title}`, query: JSON.stringify(key) });
  }

  key(uri: vscode.Uri): Key {
    return JSON.parse(uri.query);
  }

  refresh(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === this.scheme) this.changes.fire(uri);
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    return this.render(this.key(uri));
  }
}
