// A DSH plugin that lets a test do what a person does in the interface, over a loopback port.

import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";

export const inject = ["commands"];

export function apply(ctx, { portFile }) {
  const { signal } = new AbortController();
  const agents = new Map();
  const endings = new Map();
  ctx.on("agent/created", ({ agent }) => void agents.set(agent.session.header.id, agent));
  ctx.on("session/event", (session, { type, data }) => {
    if (type === "turn/end") endings.get(session.header.id)?.(data.reason.kind);
  });

  const actions = {
    async command(sessionId, line) {
      return (await ctx.commands.execute(agents.get(sessionId), line, [], signal)).result.text;
    },
    async prompt(preset, cwd, text) {
      const [sessions, sessionId] = [ctx.get("sessionController"), `session-${preset}`];
      if (!agents.has(sessionId)) await sessions.create({ sessionId, cwd, agentPreset: preset });
      const ended = new Promise((resolve) => endings.set(sessionId, resolve));
      const content = [{ type: "text", text }];
      await sessions.prompt({ sessionId, requestId: randomUUID(), mode: "queue", content }, signal);
      return ended;
    },
    async useShipped(deadline, isOn) {
      globalThis.useShipped[deadline](isOn); // See patient_plugin.py.
      return "done";
    },
  };

  const server = createServer((link) =>
    link.once("data", async (data) => {
      const [action, ...words] = JSON.parse(data);
      link.end(await actions[action](...words).catch(String));
    }),
  );
  server.listen(0, "127.0.0.1", () => writeFileSync(portFile, `${server.address().port}`)).unref();
  ctx.effect(() => () => void server.close());
}
