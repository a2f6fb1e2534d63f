// The part of DSH 0.2 that the plugin uses, whose published types describe 0.1, and one of ours.

// biome-ignore lint/suspicious/noExplicitAny: what only passes through is checked in Python.
export type Json = any;

/** The result of `harness/describe`. */
export interface Description {
  contract: string;
  skill: { name: string } | null;
  tools: {
    name: string;
    description: string;
    parameters: object;
    deferred: boolean;
    activates: boolean;
  }[];
}

export interface Message {
  id: string;
  role: "user";
  content: { type: "text"; text: string }[];
  source?: { kind: string; revision?: string; complete?: boolean };
}

export interface SessionEvent {
  type: string;
  seq: number;
  data: Json;
}

export interface Session {
  header: { id: string; cwd: string; origin?: string; isSeeded?: boolean; parentSession?: string };
  deriveMessages(): Message[];
  ownEvents(): Iterable<SessionEvent>;
  append(type: "user/message", message: Message, options: { surfaceOp: "append" }): void;
}

export interface Agent {
  session: Session;
  ctx: Context;
}

export interface Execution {
  agent?: Agent;
  signal: AbortSignal;
  /** The model's own call, which for a call made from `run_code` is that one. */
  rootCallId: string;
  name: string;
  arguments: Json;
}

export interface Result {
  isError: boolean;
  content: { text?: string }[];
  value?: Json;
}

interface Tool {
  name: string;
  description: string;
  parameters: object;
  output: { schema: object; render(args: unknown, text: string): Message["content"] };
  execute(args: unknown, exec: Execution): Promise<string>;
}

interface Command {
  name: string;
  description: string;
  input: { hint: string };
  handler(input: {
    agent: Agent;
    rawInput: string;
    signal: AbortSignal;
  }): Promise<{ kind: "success"; text: string }>;
}

type Next<Value> = () => Promise<Value>;
type Step = { kind: string; messages: Message[] };
type Retry = { kind: string } | undefined;
type Verdict = { additionalContexts?: Message[] };

interface Events {
  "agent/created"(event: { agent: Agent }): Promise<unknown>;
  "agent/disposed"(event: { agent: Agent }): void;
  "agent/pre-step"(event: { agent: Agent; turn: number }, next: Next<Step>): Promise<Step>;
  "agent/request-error"(event: { agent: Agent }, next: Next<Retry>): Promise<Retry>;
  "session/event"(session: Session, event: SessionEvent): void;
  "tools/post-execute"(exec: Execution, result: Result, next: Next<Verdict>): Promise<Verdict>;
}

interface Services {
  skills: { register(skill: object): () => void };
  sessionQuery: { readSession(id: string): Promise<{ events: SessionEvent[] }> };
}

export interface Context {
  tools: { register(tool: Tool): () => void };
  systemPrompt: {
    section(section: {
      name: string;
      order: number;
      interpolate: boolean;
      text(input: { agent?: Agent }): string;
    }): void;
  };
  commands: { register(command: Command): void };
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  inject(names: string[], use: (ctx: Context) => void): void;
  effect(start: () => () => Promise<void>): void;
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: object): void;
}
