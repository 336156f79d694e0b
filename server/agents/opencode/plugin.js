// Passes OpenCode's events to `proofmark hook opencode`, and adds Proofmark's MCP server.
// Where Proofmark is not installed it does nothing.
// @ts-check
import { spawn } from "node:child_process";

const settings = { program: "proofmark", shared: false, tools: true, ask: [""], timeoutMs: 0, rule: "" };

/**
 * @typedef {{ brief?: string, sendBack?: string, forUser?: string }} Answer
 * @typedef {{ inputTokens: number, outputTokens: number, costUsd: number }} Usage
 * @typedef {object} Session
 * @property {string} directory
 * @property {string} [parent]
 * @property {string} [brief] What Proofmark said at its start; undefined before that.
 * @property {string} [found] The failures that Proofmark told of at its last prompt.
 * @property {string} [command] The verify command as it was typed, until its prompt arrives.
 * @property {object} [speaker] The agent and model of its last prompt.
 * @property {boolean} [working]
 * @property {boolean} [failed]
 * @property {string} [message]
 * @property {Usage} [usage]
 */

/**
 * Shared by a project's copy of this file and the user's, and by the instances of one process.
 * @type {{ clients: WeakSet<object>, sessions: Map<string, Session>, gates: Set<Promise<void>>, closing: boolean }}
 */
const state = (/** @type {any} */ (globalThis)[Symbol.for("proofmark")] ??= {
  clients: new WeakSet(),
  sessions: new Map(),
  gates: new Set(),
  closing: false,
});

// `opencode run` has no screen, and shuts down as soon as the session is idle.
const headless = process.argv.includes("run") && !process.argv.some((word) => word === "-i" || word === "--interactive");

/**
 * Never rejects: an error thrown in a plugin would refuse the agent's tool call.
 * @param {string} event
 * @param {string} id
 * @param {object} [fields]
 * @returns {Promise<Answer>}
 */
function hook(event, id, fields) {
  const session = state.sessions.get(id);
  return new Promise((resolve, reject) => {
    const child = spawn(settings.program, ["hook", "opencode"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk));
    child.on("error", reject).on("close", () => resolve(output));
    child.stdin.on("error", reject);
    const payload = { hook_event_name: event, session_id: id, parent_id: session?.parent, cwd: session?.directory, ...fields };
    child.stdin.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

/** @param {{ client: any, directory: string }} input */
export const Proofmark = async ({ client, directory }) => {
  if (state.clients.has(client) || !(/** @type {any} */ (globalThis).Bun.which(settings.program))) return {};
  state.clients.add(client);

  /** @param {string} id */
  async function sessionOf(id) {
    if (!state.sessions.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => undefined);
      if (!state.sessions.has(id)) state.sessions.set(id, { directory, parent: found?.data?.parentID });
    }
    return /** @type {Session} */ (state.sessions.get(id));
  }

  /** @param {Answer} answer */
  function show({ forUser }) {
    if (forUser && headless) process.stderr.write(forUser + "\n");
    else if (forUser) client.tui.showToast({ body: { message: forUser, variant: "info", duration: 10000 } }).catch(() => {});
  }

  /**
   * A stop cannot be refused, so a send-back is the session's next prompt.
   * @param {string} id
   * @param {Session} session
   */
  async function gate(id, session) {
    const event = session.parent ? "SubagentStop" : session.failed ? "Interrupt" : "Stop";
    const answer = await hook(event, id, { last_assistant_message: session.message, usage: session.usage });
    show(answer);
    // The user may have typed a prompt, or quit, while the checks ran.
    if (!answer.sendBack || session.working || !state.sessions.has(id)) return;
    show({ forUser: answer.sendBack.split("\n")[0] });
    if (headless) {
      // The prompt must come after the shutdown has dropped the instance. The next one loads
      // lazily, and asking for providers loads the plugins first, so that their permissions hold.
      await new Promise((resolve) => setTimeout(resolve, 1000));
      await client.provider.auth();
    }
    await client.session.prompt({ path: { id }, body: { ...session.speaker, parts: [{ type: "text", text: answer.sendBack }] } });
    if (headless && session.message) process.stderr.write(session.message + "\n");
  }

  /** @type {Record<string, (...args: any[]) => Promise<void>>} */
  const hooks = {
    async config(config) {
      if (!settings.tools) return;
      config.mcp = { proofmark: { type: "local", command: [settings.program, "mcp"], timeout: settings.timeoutMs }, ...config.mcp };
      // The last rule that matches decides, so the user's own come after these.
      if (typeof config.permission !== "string") {
        config.permission = { ...Object.fromEntries(settings.ask.map((tool) => [tool, "ask"])), ...config.permission };
      }
    },

    async "command.execute.before"({ command, sessionID, arguments: words }) {
      if (command === "proofmark-verify") (await sessionOf(sessionID)).command = `/${command} ${words.replace(/^"/, "")}`;
    },

    async "chat.message"({ sessionID, variant }, { message, parts }) {
      const session = await sessionOf(sessionID);
      const typed = parts.find((/** @type {any} */ part) => part.type === "text" && !part.synthetic);
      const prompt = session.command ?? typed?.text ?? "";
      if (!prompt.startsWith("Proofmark:")) session.usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
      Object.assign(session, { working: true, failed: false, command: undefined, message: "" });
      session.speaker = { agent: message.agent, model: message.model, variant };
      if (session.parent) return void (await hook("SubagentStart", sessionID));
      session.brief ??= (await hook("SessionStart", sessionID)).brief ?? "";
      const answer = await hook("UserPromptSubmit", sessionID, { prompt });
      session.found = answer.brief;
      show(answer);
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const brief = state.sessions.get(sessionID)?.brief;
      if (brief) system.push((brief + "\n" + settings.rule).trim());
      const found = state.sessions.get(sessionID)?.found;
      if (found) system.push(found);
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      (await sessionOf(sessionID)).message = text;
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      await sessionOf(sessionID);
      show(await hook("PreToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args }));
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const response = tool === "bash" ? { ...result?.metadata, output: result?.output } : undefined;
      show(await hook("PostToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response: response }));
    },

    async event({ event: { type, properties } }) {
      const id = properties?.sessionID;
      const session = state.sessions.get(id);
      const part = type === "message.part.updated" ? properties.part : undefined;
      if (!session) return;
      if (part?.type === "tool" && part.state.status === "error" && session.working && !session.failed) {
        await hook("PostToolUse", id, { tool_name: part.tool, tool_use_id: part.callID, tool_input: part.state.input, failed: true });
      } else if (part?.type === "step-finish") {
        const usage = state.sessions.get(session.parent ?? id)?.usage;
        if (!usage) return;
        usage.inputTokens += part.tokens.input + part.tokens.cache.read + part.tokens.cache.write;
        usage.outputTokens += part.tokens.output + part.tokens.reasoning;
        usage.costUsd += part.cost;
        session.failed = false; // it has got over an error, as by compacting
      } else if (type === "session.error") {
        session.failed = true;
      } else if (type === "permission.asked" && state.closing) {
        // Nobody is left to answer, and a headless run refuses whatever needs approval.
        await client.postSessionIdPermissionsPermissionId({ path: { id, permissionID: properties.id }, body: { response: "reject" } });
      } else if (type === "session.idle" && session.working) {
        session.working = false;
        const judging = gate(id, session).catch(() => {});
        state.gates.add(judging);
        await judging;
        state.gates.delete(judging);
      }
    },

    async dispose() {
      if (state.closing) return;
      // Holding a headless run's shutdown lets the gate, and the work that it sends back, finish.
      state.closing = headless;
      while (headless && state.gates.size > 0) await Promise.all(state.gates);
      for (const [id, session] of state.sessions) {
        if (session.directory !== directory) continue;
        if (!session.parent) await hook("SessionEnd", id);
        state.sessions.delete(id);
      }
    },
  };
  // A fault here must not stop the agent.
  return Object.fromEntries(
    Object.entries(hooks).map(([name, handle]) => [name, (/** @type {any[]} */ ...args) => handle(...args).catch(() => {})]),
  );
};
