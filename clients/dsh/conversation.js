// One agent's link to memory: its tools, what it has been shown, and where its log stands.

import { randomUUID } from "node:crypto";
import { HOOK_DEADLINE, REMINDER_DEADLINE, START_DEADLINE } from "./sidecar.js";

/** @import { Agent, Description, Execution, Json, Message, Result, SessionEvent } from "./host.d.ts" */
/** @import { Sidecar } from "./sidecar.js" */

const KIND = "plugin:hme-ls";
const RECENT_CALLS = 4;
const LONGEST_OUTPUT = 20_000;
const LONGEST_FILE = 8 << 20;

/** The one text that cannot come from the sidecar. @param {unknown} failure */
export const unavailable = (failure) =>
  `Memory is unavailable for now (${failure instanceof Error ? failure.message : failure}). ` +
  "Go on without it; it returns by itself. If it does not, the user can run `hme-ls status`.";

/**
 * A message for the history, or none if there is nothing to say.
 * @type {(text: string, about?: object) => Message[]}
 */
function saying(text, about) {
  const source = { kind: KIND, ...about };
  return text
    ? [{ id: randomUUID(), role: "user", content: [{ type: "text", text }], source }]
    : [];
}

/** @param {{text?: string}[]} content */
const textOf = (content) => content.flatMap((block) => block.text ?? []).join("\n");

/** Without the model's reasoning. @param {Message["content"]} content */
const spoken = (content) => content.filter(({ type }) => type === "text");

export class Conversation {
  /** What `harness/describe` said, once it has. @type {Description | undefined} */
  description;
  #agent;
  #sidecar;
  /** Whether it has been told that memory is unavailable. */
  #isCutOff = false;
  /** @type {(() => void)[]} */
  #undo = [];
  #isActive = false;
  #turn = -1;
  /** @type {string | undefined} */
  #revision;
  /** @type {number[]} */
  #prompt = [];
  /** The model's latest words in this turn. */
  #answer = "";
  /** This turn's tool calls, and their numbers in the log. @type {Map<string, number>} */
  #calls = new Map();

  /** @param {Agent} agent @param {Sidecar} sidecar */
  constructor(agent, sidecar) {
    this.#agent = agent;
    this.#sidecar = sidecar;
  }

  /** Tools are registered for each agent, because settings differ between projects. */
  async attach() {
    if (this.description) return;
    /** @type {Description} */
    const description = await this.#sidecar.ask("harness/describe", this.#origin(), START_DEADLINE);
    if (this.description) return;
    this.description = description;
    const { skill } = description;
    const skills = this.#agent.ctx.get("skills");
    if (skill && skills) this.#undo.push(skills.register({ ...skill, source: "runtime" }));
    this.#register(false);
    // The host does not save an agent's tools, but its log shows whether it had asked for them.
    for (const { type, data } of this.#agent.session.ownEvents()) {
      if (type === "tool/call") this.#activateOn(data.name, data.arguments);
      if (type === "tool/ptc-dispatch") this.#activateOn(data.name, JSON.stringify(data.arguments));
    }
  }

  /** The agent can outlive this plugin, as when the host reloads a changed patch file. */
  detach() {
    for (const undo of this.#undo.splice(0)) undo();
  }

  /** What to add to the history before a request. An outage is told once. */
  async briefing(turn = this.#turn) {
    try {
      await this.attach();
      return await this.#news(turn);
    } catch (failure) {
      if (this.#isCutOff) return [];
      this.#isCutOff = true;
      console.error(`hme-ls: ${unavailable(failure)}`);
      return saying(unavailable(failure));
    }
  }

  /**
   * The snapshot if the history lacks one, and at the start of a turn whatever is new.
   * @param {number} turn
   */
  async #news(turn) {
    if (this.#isSubagent) return [];
    const shown = this.#agent.session
      .deriveMessages()
      .flatMap(({ source }) => (source?.kind === KIND && source.revision ? [source] : []));
    const hasSnapshot = shown.some((source) => source.complete);
    const isNewTurn = turn !== this.#turn;
    if (hasSnapshot && !isNewTurn) return [];
    const since = hasSnapshot ? (this.#revision ?? shown.at(-1)?.revision) : undefined;
    const asked = { since, isNewTurn, wasCutOff: this.#isCutOff };
    const { text, revision, complete, aside } = await this.#ask("harness/brief", asked);
    this.#turn = turn;
    this.#revision = revision;
    this.#isCutOff = false;
    return [...saying(text, { revision, complete }), ...saying(aside)];
  }

  /**
   * What memory has to say about the user's prompt, if a step has one.
   * @param {Message[]} messages The step's new messages.
   */
  async reminder(messages) {
    const prompts = messages.filter(({ source }) => source?.kind === "user");
    if (!prompts.length) return [];
    const text = textOf(prompts.flatMap(({ content }) => content));
    const params = { ...this.#origin(), ...this.#reader(REMINDER_DEADLINE), text };
    const answer = await this.#sidecar.askBriefly("harness/prompt", params);
    return saying(answer?.text ?? "");
  }

  /** @param {SessionEvent} event */
  async follow({ type, seq, data }) {
    if (type === "user/message" && data.source?.kind === "user") this.#prompt = [seq];
    if (type === "tool/call") this.#calls.set(data.callId, seq);
    if (type === "assistant/message")
      this.#answer = textOf(spoken(data.message.content)) || this.#answer;
    if (type === "compaction/summary") {
      await this.#ask("harness/compact", { ...this.#reader(), summary: textOf(data.summary) });
    }
    if (type !== "turn/end") return;
    const answer = this.#answer.slice(-LONGEST_OUTPUT);
    this.#answer = "";
    this.#calls.clear();
    if (!this.#isSubagent) await this.#ask("harness/endTurn", { answer });
  }

  /** Report another tool's result. @param {Execution} exec @param {Result} result */
  async observe(exec, { isError, content, value }) {
    const given = JSON.stringify(exec.arguments ?? {});
    this.#activateOn(exec.name, given);
    if (this.description?.tools.some(({ name }) => name === exec.name) ?? true) return [];
    const seq = this.#calls.get(exec.rootCallId);
    const { text } = await this.#ask("harness/observe", {
      ...this.#reader(),
      events: seq === undefined ? [] : [seq],
      tool: exec.name,
      arguments: given.slice(0, LONGEST_OUTPUT),
      command: exec.arguments?.command,
      output: textOf(content).slice(-LONGEST_OUTPUT),
      isError,
      exitCode: value?.exitCode,
      path: value?.path,
      before: value?.before?.length < LONGEST_FILE ? value.before : undefined,
    });
    return saying(text);
  }

  /** @type {(method: string, params?: object) => Promise<Json>} */
  #ask(method, params) {
    return this.#sidecar.ask(method, { ...this.#origin(), ...params });
  }

  get #isSubagent() {
    return this.#agent.session.header.origin === "subagent";
  }

  /** Who would read a reminder, and until when. @param {number} wait In milliseconds. */
  #reader(wait = HOOK_DEADLINE) {
    const { isSeeded, parentSession } = this.#agent.session.header;
    return {
      isSubagent: this.#isSubagent,
      forkOf: isSeeded ? parentSession : undefined,
      deadline: (Date.now() + wait) / 1000,
    };
  }

  #origin() {
    const { id, cwd } = this.#agent.session.header;
    return { workspace: cwd, session: id };
  }

  /** @param {string} name A tool that was called. @param {string} given Its arguments as JSON. */
  #activateOn(name, given) {
    if (this.#isActive || !this.description?.skill) return;
    const { skill, tools } = this.description;
    this.#isActive =
      name === "skill"
        ? given.includes(JSON.stringify(skill.name))
        : tools.some((tool) => tool.activates && tool.name === name);
    if (this.#isActive) this.#register(true);
  }

  /** @param {boolean} deferred */
  #register(deferred) {
    for (const { name, description, parameters, ...tool } of this.description?.tools ?? []) {
      if (tool.deferred !== deferred) continue;
      const undo = this.#agent.ctx.tools.register({
        name,
        description,
        parameters,
        output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] },
        execute: (args, { signal }) => this.#execute(name, args, signal),
      });
      this.#undo.push(undo);
    }
  }

  /** @type {(tool: string, args: unknown, signal: AbortSignal) => Promise<string>} */
  async #execute(tool, args, signal) {
    const events = [...this.#prompt, ...[...this.#calls.values()].slice(-RECENT_CALLS)];
    // Some providers number their calls anew in every reply, so their ids will not do.
    const params = { ...this.#origin(), events, callId: randomUUID(), tool, arguments: args };
    const send = (/** @type {object} */ more) =>
      this.#sidecar.call("harness/call", { ...params, ...more }, signal).catch((failure) => {
        signal.throwIfAborted();
        throw new Error(unavailable(failure));
      });
    let reply = await send({});
    if (reply.needsLog)
      reply = await send({ log: await this.#readLog(reply.needsLog).catch(() => []) });
    if (reply.isError) throw new Error(reply.text);
    return reply.text;
  }

  /**
   * The events asked for, and the results of those that are tool calls.
   * @param {{session: string, events: number[]}} wanted
   */
  async #readLog({ session, events: numbers }) {
    const { events = [] } = (await this.#agent.ctx.get("sessionQuery")?.readSession(session)) ?? {};
    const isWanted = (/** @type {SessionEvent} */ event) => numbers.includes(event.seq);
    const calls = events.filter(isWanted).flatMap(({ data }) => data.callId ?? []);
    return events.filter(
      (event) => isWanted(event) || calls.includes(event.data?.message?.toolCallId),
    );
  }
}
