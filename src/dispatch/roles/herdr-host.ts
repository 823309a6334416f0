import { Herdr, isPromptable, REFUSED_BEFORE_TYPING } from "../../adapters/herdr/client.js";
import type { PromptReport } from "../../commands/hops.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { Role } from "../../events/registry.js";
import type { Dispatch } from "../dispatch.js";
import { checkIdentity, hasWrapper, isLaunchedAsSet, observe } from "./evidence.js";
import { heirOf } from "./heir.js";
import type { Ensured, EnsureOptions, LaunchAudit, Presence, RoleHost } from "./host.js";

/** Roles that are agents in Herdr's terminals. They are found by name, and never by label, order or focus. */
export class HerdrHost implements RoleHost {
  readonly #herdr: Herdr;

  constructor(private readonly dispatch: Dispatch) {
    this.#herdr = new Herdr(dispatch.host.clock, dispatch.env);
  }

  async see(role: Role, signal?: AbortSignal): Promise<Presence> {
    const herdr = new Herdr(this.dispatch.host.clock, this.dispatch.env, signal);
    const agent = await herdr.findAgent(role.name);
    if (!agent)
      throw new DispatchError(
        "agent_not_found",
        `Herdr has no agent named ${role.name}. \`herdr-dispatch start\` starts it.`,
      );
    const seen = await observe(herdr, agent);
    checkIdentity(role, agent, seen);
    return { generation: seen.generation, status: agent.agent_status, isPromptable: isPromptable(agent), agent };
  }

  async prompt({ name }: Role, text: string): Promise<PromptReport> {
    try {
      await this.#herdr.prompt(name, text);
      return { typed: true };
    } catch (error) {
      if (!(error instanceof DispatchError)) throw error;
      return REFUSED_BEFORE_TYPING.includes(error.code)
        ? { typed: false, fault: error.code }
        : { typed: true, fault: error.code };
    }
  }

  async ensure(role: Role, options: EnsureOptions = {}): Promise<Ensured> {
    const { RoleStart } = await import("./role-start.js");
    return new RoleStart(this.dispatch, this.#herdr, role).ensure(options);
  }

  async audit(role: Role): Promise<LaunchAudit> {
    const record = this.dispatch.ledger.read().roles[role.name];
    const agent = (await this.#herdr.findAgent(role.name)) ?? (await heirOf(this.#herdr, role, record));
    if (!agent) return { status: "pending_start" };
    const seen = await observe(this.#herdr, agent);
    try {
      checkIdentity(role, agent, seen);
      if (isLaunchedAsSet(role, seen, record?.receipt)) return { status: "matched", agent, argv: seen.argv };
      const remedy = "It was left running. Hand its work over and close it, and `start` launches it anew.";
      throw hasWrapper(role)
        ? new DispatchError("launch_unverified", `${role.name} has no launch receipt for these settings. ${remedy}`)
        : new DispatchError(
            "launch_settings_mismatch",
            `${role.name} is running with other launch settings. ${remedy}`,
          );
    } catch (error) {
      if (!(error instanceof DispatchError)) throw error;
      return {
        status: "mismatch_or_unverified",
        agent,
        argv: seen.argv,
        issue: { code: error.code, message: error.message },
      };
    }
  }
}
