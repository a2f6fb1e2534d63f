/** The part of protocol.md that the extension uses. */

import type { Range } from "vscode-languageclient/node";

export type Tier = "core" | "note" | "archive";
export type Scope = "project" | "global";
export type Category = "facts" | "preferences" | "methods" | "lessons";

export interface Entry {
  id: string;
  tier: Tier;
  scope: Scope;
  name: string | null;
  category: Category | null;
  text: string;
  path: string;
  line: number;
  description?: string;
  evidence?: string;
  related?: string[];
}

export interface Gauge {
  tier: Tier;
  scope: Scope;
  used: number;
  limit: number;
  unit: string;
}

export interface Status {
  stores: { scope: Scope; exists: boolean; gauges: Gauge[] }[];
  notices: string[];
  unreadable: { path: string; cause: string }[];
}

export interface Candidate {
  name: string;
  text: string;
  path: string;
}

export interface Change {
  id: string;
  at: string;
  action: string;
  author: string;
  before: Entry[];
  /** Their texts are cut short. */
  after: Entry[];
}

export interface Pair {
  older: Entry;
  newer: Entry;
  similarity: number;
}

export interface Report {
  archived: Pair[];
  repaired: string[];
  nearDuplicates: Pair[];
  mergeCandidates: Pair[];
  unlisted: Entry[];
  skipped: string[];
}

/** The folder whose memory is meant. Without one there is only global memory. */
export interface In {
  workspace?: string;
}

export interface Selection {
  uri: string;
  range: Range;
}

export type Target = Selection | (In & { ids: string[] });

/** Each method's parameters and result. */
export interface Methods {
  "server/status": [In, Status];
  "editor/entries": [Selection, { entries: Entry[] }];
  "memory/list": [In & { scope?: Scope }, { entries: Entry[] }];
  "memory/read": [In & { id: string; peek: true }, { entry: Entry }];
  "memory/snapshot": [In, { text: string }];
  "memory/history": [In & { id?: string; limit: number }, { changes: Change[] }];
  "memory/maintain": [In & { preview: boolean }, Report];
  "memory/confirmDuplicate": [In & { id: string; other: string }, Pair];
  recall: [In & { query: string; limit: number; peek: true }, { hits: Entry[] }];
  "candidate/list": [In, { candidates: Candidate[] }];
  "candidate/accept": [In & { candidate: string; name: string }, { entry: Entry }];
  "candidate/discard": [In & { candidate: string }, unknown];
  "workspace/executeCommand": [{ command: string; arguments: unknown[] }, unknown];
}

export type Params<M extends keyof Methods> = Methods[M][0];
export type Result<M extends keyof Methods> = Methods[M][1];
