import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  doubtHops,
  dueComputerHop,
  dueProjectHops,
  type HopTarget,
  type OpenHop,
  openHops,
  queuedComputerHop,
  reportPrompt,
  sendHop,
} from "../commands/hops.js";
import { BUILTIN } from "../commands/registry.js";
import { asFault, DispatchError } from "../errors/dispatch.js";
import type { Role } from "../events/registry.js";
import { isInFlight } from "../projections/hop.js";
import { bestEffort } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";
import type { Dispatch } from "./dispatch.js";
import type { Admission } from "./handlers/admission.js";
import { hashOfNonce } from "./ids.js";
import type { RoleStatus } from "./roles/in-herdr.js";
import { inspectRole, promptRole, roleOf } from "./roles/roles.js";
import { INSTRUCTIONS, rulesFolder } from "./settings/locations.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;
/** The generation of a role that Herdr says is gone. */
const NO_AGENT = { terminal: "" };

/** Sends the hops that are due, and marks those that have gone unanswered. Nothing that may have arrived is sent again. */
export class HopSender {
  /** By role name, what the last round found. It inspects only the roles that have something to do. */
  readonly roles = new Map<string, RoleStatus | DispatchError>();
  /** The roles that have a hop due, and cannot take it yet. */
  readonly awaited = new Set<string>();
  /** Whether, after the last complete round, a hop is waiting only for a running agent to finish its turn. */
  isAwaitingBusyRole = false;
  /** Aborts this round's queries to Herdr. A prompt is never aborted. */
  #abandoned: AbortSignal | undefined;
  readonly #refusals = new Map<string, { waitMs: number; until: number }>();

  constructor(
    private readonly dispatch: Dispatch,
    private readonly admission: Admission,
    private readonly inBackground: (work: Promise<unknown>) => void,
  ) {}

  /** True if anything was recorded. With `keepsReady`, readiness is asked for even when no event needs it. */
  async advance(keepsReady: boolean, abandoned: AbortSignal): Promise<boolean> {
    const { dispatch } = this;
    const { registry, ledger } = dispatch;
    this.#abandoned = abandoned;
    this.roles.clear();
    this.awaited.clear();
    // Only these are judged: a hop that is sent later may go to a newer agent than the one found below.
    const inFlight = openHops(ledger.read()).filter(({ hop }) => isInFlight(hop));
    for (const target of inFlight) await this.#inspect(roleOf(registry, target));
    const generationOf = (target: OpenHop) => {
      const seen = inFlight.some(({ hop }) => hop.nonceHash === target.hop.nonceHash)
        ? this.roles.get(roleOf(registry, target).name)
        : undefined;
      if (!(seen instanceof DispatchError)) return seen?.generation;
      return seen.code === "agent_not_found" ? NO_AGENT : undefined;
    };
    let hasRecorded = await dispatch.commitIfAny((state, now) => doubtHops(state, generationOf, now));

    const computer = (keepsReady || queuedComputerHop(ledger.read())) && (await this.#inspect(registry.computer));
    const rules = computer ? this.#rulesDigest() : "";
    const due = computer && dueComputerHop(ledger.read(), { generation: computer.generation, rules });
    if (due) hasRecorded = (await this.#send(due, rules)) || hasRecorded;
    for (const target of dueProjectHops(ledger.read())) {
      if (target.submission && (await this.admission.isClear(target.submission)))
        hasRecorded = (await this.#send(target, rules)) || hasRecorded;
    }
    this.isAwaitingBusyRole = [...this.awaited].some((name) => !(this.roles.get(name) instanceof DispatchError));
    return hasRecorded;
  }

  async #inspect(role: Role): Promise<RoleStatus | undefined> {
    const seen = this.roles.get(role.name) ?? (await inspectRole(this.dispatch, role, this.#abandoned).catch(asFault));
    this.roles.set(role.name, seen);
    return seen instanceof DispatchError ? undefined : seen;
  }

  async #send(target: HopTarget, rules: string): Promise<boolean> {
    const { dispatch } = this;
    const { registry } = dispatch;
    const role = roleOf(registry, target);
    const status = await this.#inspect(role);
    // A prompt to an agent that is asking the user something could press a button.
    if (!status?.isPromptable || dispatch.host.clock.monotonic() < (this.#refusals.get(role.name)?.until ?? 0)) {
      this.awaited.add(role.name);
      return false;
    }
    const nonce = randomUUID();
    const nonceHash = hashOfNonce(nonce);
    const text = role.kind !== BUILTIN && (await import("./prompts.js")).hopPrompt(dispatch, target, nonce);
    const command = {
      ...target,
      generation: status.generation,
      rules,
      nonceHash,
      timeoutMs: registry.hopTimeoutSeconds * 1000,
      isAnsweredAtOnce: !text,
    };
    if (!(await dispatch.commit((state, now) => sendHop(state, command, now)))) return false;
    if (!text) return true;
    this.inBackground(
      promptRole(dispatch, role, text).then((report) => {
        this.#noteRefusal(role, !report.typed);
        return dispatch.commitIfAny((state) => reportPrompt(state, nonceHash, report));
      }),
    );
    return true;
  }

  /** Each refusal adds to the ledger, so a role that keeps refusing is asked less and less often. */
  #noteRefusal({ name }: Role, wasRefused: boolean): void {
    const waitMs = Math.min((this.#refusals.get(name)?.waitMs ?? FIRST_RETRY_MS / 2) * 2, LONGEST_RETRY_MS);
    if (wasRefused) this.#refusals.set(name, { waitMs, until: this.dispatch.host.clock.monotonic() + waitMs });
    else this.#refusals.delete(name);
  }

  /** A digest of all that the Computer role must have read. When it changes, readiness is asked for again. */
  #rulesDigest(): string {
    const { registry, host, ledger } = this.dispatch;
    const bound = registry.isBound
      ? ["README.md", "agents.md", "profile"].map((name) => join(rulesFolder(registry), name))
      : [];
    const files = [...INSTRUCTIONS.map((name) => join(registry.paths.workspace, name)), ...bound];
    const digests = files.map((file) => checksum(bestEffort(() => host.disk.readFile(file)) ?? ""));
    return checksum([ledger.read().active?.digest, ...digests].join());
  }
}
