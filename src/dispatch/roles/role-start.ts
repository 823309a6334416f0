import type { Agent, Pane } from "../../adapters/herdr/api.js";
import { Herdr, isPromptable } from "../../adapters/herdr/client.js";
import { shellLine } from "../../adapters/shell.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { DispatchEvent } from "../../events/dispatch.js";
import type { Role } from "../../events/registry.js";
import type { RoleRecord } from "../../projections/role.js";
import type { Dispatch } from "../dispatch.js";
import { introduction } from "../prompts.js";
import { checkIdentity, isAt, launchArgv, observe, receiptOf } from "./evidence.js";
import { heirOf, requireAdoptable } from "./heir.js";
import { newPaneFor } from "./placement.js";
import type { Ensured, EnsureOptions } from "./roles.js";

const START_TIMEOUT_MS = 30_000;
/** How long Herdr is given to resume an agent in a pane that it has restored. */
const RESTORE_GRACE_MS = 30_000;
const MOST_UNATTENDED_ATTEMPTS = 3;

/** Sees to it that one role has its agent, and never a second. */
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
    const live = await this.#live();
    if (live) return live;

    const snapshot = await herdr.snapshot();
    const last = snapshot.panes.find(({ pane_id }) => pane_id === this.#record()?.paneId);
    const heir = await (adoptPane ? requireAdoptable(herdr, role, adoptPane) : heirOf(herdr, role, this.#record()));
    const vacant = heir ? undefined : await this.#ifVacant(last);
    if (!heir && isUnattended && (this.#record()?.attempts ?? 0) >= MOST_UNATTENDED_ATTEMPTS) {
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
      const pane = heir ?? vacant ?? (await newPaneFor(herdr, snapshot, dispatch.registry, role));
      await this.#note({ type: "role.placed", role: role.name, paneId: pane.pane_id, terminal: pane.terminal_id });
      const agent = await this.#take(heir ?? (await this.#launch(pane)), heir === undefined);
      return heir ? { created: false, adopted: true, agent } : { created: true, agent };
    } catch (error) {
      await this.#note({
        type: "role.start_failed",
        role: role.name,
        code: error instanceof DispatchError ? error.code : "internal_error",
      });
      throw error;
    }
  }

  async #live(): Promise<Ensured | undefined> {
    const agent = await this.herdr.findAgent(this.role.name);
    if (!agent) return undefined;
    checkIdentity(this.role, agent, await observe(this.herdr, agent));
    // So that it is known again if it loses its name, even if the original started it or the user has moved it.
    const { pane_id: paneId, terminal_id: terminal } = agent;
    const known = this.#record();
    if (known?.paneId !== paneId || known.terminal !== terminal)
      await this.#note({ type: "role.placed", role: this.role.name, paneId, terminal });
    return { created: false, agent };
  }

  /** The role's last pane, if only a shell is left in it. */
  async #ifVacant(pane: Pane | undefined): Promise<Pane | undefined> {
    const { dispatch, role } = this;
    if (!pane || pane.agent || !isAt(pane, role.cwd) || !(await observe(this.herdr, pane)).isBareShell)
      return undefined;
    if (pane.terminal_id === this.#record()?.terminal) return pane;
    if (this.#record()?.vacated?.terminal !== pane.terminal_id)
      await this.#note({ type: "role.vacated", role: role.name, terminal: pane.terminal_id });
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

  async #take(found: Agent, wasLaunched: boolean): Promise<Agent> {
    const { dispatch, herdr, role } = this;
    const seen = await observe(herdr, found);
    checkIdentity(role, found, seen);
    const { agent } =
      found.name === role.name
        ? { agent: found }
        : await herdr.call("agent.rename", { target: found.pane_id, name: role.name });
    // Each hop says all that it needs to, so a lost introduction fails nothing.
    if (isPromptable(agent)) await herdr.prompt(role.name, introduction(dispatch, role)).catch(() => {});
    await this.#note({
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

  async #note(event: DispatchEvent): Promise<void> {
    await this.dispatch.commit(() => [event]);
  }
}
