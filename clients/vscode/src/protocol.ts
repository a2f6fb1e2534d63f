/** The requests that the extension makes. docs/editors.md and protocol.md describe them. */

import type { Range } from "vscode-languageclient/node";

/** The folder whose memory is meant. Without one there is only global memory. */
export interface In {
  workspace?: string;
}

/** Entries by id, in the memory of a folder or of a file. */
export interface Target extends In {
  uri?: string;
  ids?: string[];
}

export interface Location {
  uri: string;
  line: number;
}

/** A line of the view or of a list, worded by the server. */
export interface Row {
  key: string;
  label: string;
  description?: string;
  detail?: string;
  tooltip?: string;
  icon?: string;
  location?: Location;
  target?: Target;
  /** The commands that suit it. */
  can?: string[];
  /** What those commands take besides `target`: a change, a candidate or a folder. */
  subject?: string;
  /** Empty for a closed group, until `expanded` names its key. */
  children?: Row[];
  isOpen?: boolean;
}

export interface Rows {
  title: string;
  rows: Row[];
  hasMore?: boolean;
}

export interface Tree {
  state: "off" | "empty" | "filled";
  rows: Row[];
  hasOffers: boolean;
}

export interface ActiveFile extends In {
  can: string[];
  gauge: { text: string; tooltip: string; needsCare: boolean } | null;
}

/** One thing that upkeep can do. The steps of one `choice` rule each other out. */
export interface Step {
  choice: string;
  heading: string;
  row: Row;
  isRoutine: boolean;
  plan: unknown;
}

/** What one of the server's commands has done. */
export interface Done {
  summary: string;
  /** Where its first entry now is. */
  location: Location | null;
  /** The arguments of `hme.rollback` that take it back. */
  undo: (Target & { change: string }) | null;
}

export interface Host {
  name: string;
  title: string;
  found: boolean;
  installed: boolean | null;
}

/** Each method's parameters and result. */
export interface Methods {
  "editor/view": [{ expanded: string[] }, Tree];
  "editor/file": [{ uri?: string }, ActiveFile];
  "editor/choices": [Target & { command: string; range?: Range }, Rows];
  "editor/text": [Target, { text: string | null }];
  "editor/recall": [In & { query: string }, Rows];
  "editor/reminder": [In & { query: string }, Rows];
  "editor/citing": [{ uri: string }, Rows];
  "editor/offered": [In, Rows];
  "editor/history": [Target & { query: string; before?: string }, Rows];
  "editor/change": [Target & { change: string }, { before: string; after: string }];
  "editor/undone": [Target & { change: string }, { later: string[] }];
  "editor/upkeep": [In, { report: string; steps: Step[] }];
  "editor/base": [{ uri: string }, { text: string | null }];
  "editor/merge": [{ base: string; typed: string; saved: string }, { text: string }];
  "memory/snapshot": [In, { text: string }];
  "host/list": [In, { hosts: Host[] }];
  "store/use": [In & { folder: string }, { warnings: string[] }];
  "candidate/accept": [In & { candidate: string; name: string }, { entry: { path: string } }];
  "candidate/discard": [In & { candidate: string }, unknown];
  "workspace/executeCommand": [{ command: string; arguments: unknown[] }, Done];
}

export type Params<M extends keyof Methods> = Methods[M][0];
export type Result<M extends keyof Methods> = Methods[M][1];
