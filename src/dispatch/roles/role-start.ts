import type { Agent, Pane } from "../../adapters/herdr/api.js";
import { Herdr, isPromptable } from "../../adapters/herdr/client.js";
import { shellLine } from "../../adapters/shell.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { DispatchEvent } from "../../events/dispatch.js";
import type { Role } from "../../events/registry.js";
import type { RoleRecord } from "../../projections/role.js";
import type { Dispatch } from "../dispatch.js";
import { introduction } from "../prompts.js";
import { checkIdentity, inspectPane, isInDirectory, launchArgv, receiptOf } from "./foreground.js";
import { newPaneFor } from "./placement.js";
import { findUnnamedAgent, requireAdoptable } from "./unnamed-agent.js";

const START_TIMEOUT_MS = 30_000;
/** How long Herdr is given to resume an agent in a pane that it has restored. */
const RESTORE_GRACE_MS = 30_000;
const MOST_UNATTENDED_ATTEMPTS = 3;

export interface EnsureOptions {
  /** A pane whose unnamed agent should become the role. */
  adoptPane?: string;
  /** No operator is present, so stop trying after a few failed starts. */
  isUnattended?: boolean;
}

export interface Ensured {
  created: boolean;
  adopted?: boolean;
  agent: Agent | { name: string; agent: string; cwd: string; agent_status: string };
}

/** Starts a role's agent if it has none, and never starts a second. */
export class RoleStart {
  private readonly herdr: Herdr;

  constructor(
    private readonly dispatch: Dispatch,
    private readonly role: Role,
  ) {
    this.herdr = new Herdr(dispatch.host.clock, dispatch.env);
  }

  async ensure({ adoptPane, isUnattended }: EnsureOptions): Promise<Ensured> {
    const { dispatch, herdr, role } = this;
    const { processes } = dispatch.host;
    const isBeingStarted = (record?: RoleRecord) =>
      record?.starter !== undefined && processes.liveness(record.starter) === "alive";
    await herdr.poll(START_TIMEOUT_MS * 2, () => !isBeingStarted(this.#record()));
    const before = this.#record();
    const live = await this.#findRunning();
    if (live) return live;

    const snapshot = await herdr.snapshot();
    const last = snapshot.panes.find(({ pane_id }) => pane_id === this.#record()?.paneId);
    const unnamed = await (adoptPane
      ? requireAdoptable(herdr, role, adoptPane)
      : findUnnamedAgent(herdr, role, this.#record()));
    const vacant = unnamed ? undefined : await this.#ifVacant(last);
    if (!unnamed && isUnattended && (this.#record()?.attempts ?? 0) >= MOST_UNATTENDED_ATTEMPTS) {
      const message = `${role.name} has failed to start ${MOST_UNATTENDED_ATTEMPTS} times. Look at its pane, then run \`herdr-dispatch start\`.`;
      throw new DispatchError("orchestrator_recovery_required", message);
    }

    if (isBeingStarted(before))
      throw new DispatchError("orchestrator_recovery_required", `Another process is still starting ${role.name}.`);
    // If another start has begun since, what was seen above is out of date.
    const isOurs = await dispatch.commit(({ roles }) =>
      roles[role.name]?.starts === before?.starts
        ? [{ type: "role.starting", role: role.name, process: processes.self }]
        : [],
    );
    if (!isOurs) return this.ensure({ adoptPane, isUnattended });
    try {
      const pane = unnamed ?? vacant ?? (await newPaneFor(herdr, snapshot, dispatch.registry, role));
      await this.#commit({ type: "role.placed", role: role.name, paneId: pane.pane_id, terminal: pane.terminal_id });
      const agent = await this.#nameAndIntroduce(unnamed ?? (await this.#launch(pane)), unnamed === undefined);
      return unnamed ? { created: false, adopted: true, agent } : { created: true, agent };
    } catch (error) {
      await this.#commit({
        type: "role.start_failed",
        role: role.name,
        code: error instanceof DispatchError ? error.code : "internal_error",
      });
      throw error;
    }
  }

  async #findRunning(): Promise<Ensured | undefined> {
    const agent = await this.herdr.findAgent(this.role.name);
    if (!agent) return undefined;
    checkIdentity(this.role, agent, await inspectPane(this.herdr, agent));
    // Records its pane, so that it can be found if it loses its name. Another program may have started it, or the user moved it.
    const { pane_id: paneId, terminal_id: terminal } = agent;
    const known = this.#record();
    if (known?.paneId !== paneId || known.terminal !== terminal)
      await this.#commit({ type: "role.placed", role: this.role.name, paneId, terminal });
    return { created: false, agent };
  }

  /** The role's last pane, if only a shell is left in it. */
  async #ifVacant(pane: Pane | undefined): Promise<Pane | undefined> {
    const { dispatch, role } = this;
    if (!pane || pane.agent || !isInDirectory(pane, role.cwd) || !(await inspectPane(this.herdr, pane)).isBareShell)
      return undefined;
    if (pane.terminal_id === this.#record()?.terminal) return pane;
    if (this.#record()?.vacated?.terminal !== pane.terminal_id)
      await this.#commit({ type: "role.vacated", role: role.name, terminal: pane.terminal_id });
    const leftMs = Date.parse(this.#record()?.vacated?.at ?? "") + RESTORE_GRACE_MS - dispatch.host.clock.now();
    if (leftMs <= 0) return pane;
    throw new DispatchError(
      "orchestrator_restore_pending",
      `Herdr may still be resuming ${role.name} in pane ${pane.pane_id}. Try again in ${Math.ceil(leftMs / 1000)} s.`,
    );
  }

  async #launch({ pane_id }: Pane): Promise<Agent> {
    const { herdr, role } = this;
    if (role.launcher) await herdr.runInShell(pane_id, shellLine(launchArgv(role)));
    else
      await herdr.startAgent({
        name: role.name,
        kind: role.kind,
        pane_id,
        args: role.args,
        timeout_ms: START_TIMEOUT_MS,
      });
    return herdr.settledAgent(pane_id, role.kind, START_TIMEOUT_MS);
  }

  async #nameAndIntroduce(found: Agent, wasLaunched: boolean): Promise<Agent> {
    const { dispatch, herdr, role } = this;
    const seen = await inspectPane(herdr, found);
    checkIdentity(role, found, seen);
    const { agent } =
      found.name === role.name
        ? { agent: found }
        : await herdr.call("agent.rename", { target: found.pane_id, name: role.name });
    // Each hop's prompt is complete in itself, so a lost introduction does no harm.
    if (isPromptable(agent)) await herdr.prompt(role.name, introduction(dispatch, role)).catch(() => {});
    await this.#commit({
      type: "role.started",
      role: role.name,
      generation: seen.generation,
      receipt: wasLaunched ? receiptOf(role, seen) : undefined,
    });
    return agent;
  }

  #record(): RoleRecord | undefined {
    return this.dispatch.ledger.read().roles[this.role.name];
  }

  async #commit(event: DispatchEvent): Promise<void> {
    await this.dispatch.commit(() => [event]);
  }
}
