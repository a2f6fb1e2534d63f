// The DSH plugin: it joins the host's hooks to an `hme-ls serve` process, which decides everything.
// A hook that throws or hangs fails the turn, so every hook goes through `safely`.

import { Conversation, unavailable } from "./conversation.js";
import { Sidecar } from "./sidecar.js";

/** @import { Agent, Context, Session } from "./host.d.ts" */

export const name = "hme-ls";
export const inject = ["tools", "systemPrompt"];

/**
 * @param {Context} ctx
 * @param {{command?: string}} [config] Keys other than `command` are hme-ls settings.
 */
export function apply(ctx, config) {
  const { command = "hme-ls", ...settings } = config ?? {};
  const sidecar = new Sidecar(command, settings);
  /** @type {Map<Session, Conversation>} */
  const conversations = new Map();
  ctx.on("agent/disposed", ({ agent }) => void conversations.delete(agent.session));
  ctx.effect(() => () => {
    for (const conversation of conversations.values()) conversation.detach();
    return sidecar.close();
  });

  /**
   * @template Value
   * @param {Agent} agent
   * @param {(conversation: Conversation) => Promise<Value>} act
   * @returns {Promise<Value | undefined>} Undefined after a failure.
   */
  async function safely(agent, act) {
    const conversation = conversations.get(agent.session) ?? new Conversation(agent, sidecar);
    conversations.set(agent.session, conversation);
    return act(conversation).catch(() => undefined);
  }

  ctx.systemPrompt.section({
    name,
    order: 130,
    interpolate: false,
    text: ({ agent }) => (agent && conversations.get(agent.session)?.description?.contract) || "",
  });

  // The first request's tools are fixed before `agent/pre-step`, so this is the last chance.
  ctx.on("agent/created", ({ agent }) => safely(agent, (conversation) => conversation.attach()));

  ctx.on("agent/pre-step", async ({ agent, turn }, next) => {
    const step = await next();
    if (step.kind !== "enter") return step;
    const added = await safely(agent, (conversation) => conversation.briefing(turn));
    const reminder = await safely(agent, (conversation) => conversation.reminder(step.messages));
    return { ...step, messages: [...(added ?? []), ...step.messages, ...(reminder ?? [])] };
  });

  // After a context overflow the host compacts and retries, with no `agent/pre-step` in between.
  ctx.on(
    "agent/request-error",
    async ({ agent }, next) => {
      const action = await next();
      if (action?.kind !== "retry") return action;
      await safely(agent, async (conversation) => {
        for (const added of await conversation.briefing()) {
          agent.session.append("user/message", added, { surfaceOp: "append" });
        }
      });
      return action;
    },
    { prepend: true },
  );

  ctx.on("session/event", (session, event) => {
    conversations
      .get(session)
      ?.follow(event)
      .catch(() => {});
  });

  ctx.on("tools/post-execute", async (exec, result, next) => {
    const verdict = await next();
    const added = exec.agent && (await safely(exec.agent, (c) => c.observe(exec, result)));
    if (!added?.length) return verdict;
    return { ...verdict, additionalContexts: [...(verdict.additionalContexts ?? []), ...added] };
  });

  ctx.inject(["commands"], ({ commands }) => {
    commands.register({
      name: "memory",
      description: "Show what memory holds and what it last brought up, or search it",
      input: { hint: "[words to search for]" },
      handler: async ({ agent, rawInput, signal }) => {
        const params = { workspace: agent.session.header.cwd, query: rawInput.trim() };
        const { text } = await sidecar
          .call("harness/report", params, signal)
          .catch((failure) => ({ text: unavailable(failure) }));
        return { kind: "success", text };
      },
    });
  });
}
