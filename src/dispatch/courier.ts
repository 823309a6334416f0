import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  doubtHops,
  dueComputerLeg,
  dueProjectLegs,
  type Leg,
  openLegs,
  queuedComputerLeg,
  reportPrompt,
  type SentLeg,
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
import { type Presence, promptRole, roleOf, seeRole } from "./roles/roles.js";
import { INSTRUCTIONS, rulesFolder } from "./settings/locations.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;
/** The generation of a role that Herdr says is gone. */
const NOBODY = { terminal: "" };

/** Sends the hops that are due, and marks those that have gone unanswered. Nothing that may have arrived is sent again. */
export class Courier {
  /** By role name, what the last look found. Only roles that had something to do were looked at. */
  readonly seen = new Map<string, Presence | DispatchError>();
  /** The roles that have a hop due, and cannot take it yet. */
  readonly awaited = new Set<string>();
  /** Whether, after the last whole round, a hop waits only for an agent that is there to finish its turn. */
  isAwaitingBusyRole = false;
  /** Ends the present round's looks at Herdr. A prompt is never cut short. */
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
    this.seen.clear();
    this.awaited.clear();
    // A hop that is sent from here on may be to a newer agent than the look below finds.
    const inFlight = openLegs(ledger.read()).filter(({ hop }) => isInFlight(hop));
    for (const leg of inFlight) await this.#see(roleOf(registry, leg));
    const generationOf = (leg: SentLeg) => {
      const seen = inFlight.some(({ hop }) => hop.nonceHash === leg.hop.nonceHash)
        ? this.seen.get(roleOf(registry, leg).name)
        : undefined;
      if (!(seen instanceof DispatchError)) return seen?.generation;
      return seen.code === "agent_not_found" ? NOBODY : undefined;
    };
    let hasMoved = await dispatch.commitIfAny((state, now) => doubtHops(state, generationOf, now));

    const computer = (keepsReady || queuedComputerLeg(ledger.read())) && (await this.#see(registry.computer));
    const rules = computer ? this.#rulesDigest() : "";
    const due = computer && dueComputerLeg(ledger.read(), { generation: computer.generation, rules });
    if (due) hasMoved = (await this.#send(due, rules)) || hasMoved;
    for (const leg of dueProjectLegs(ledger.read())) {
      if (leg.delivery && (await this.admission.isClear(leg.delivery)))
        hasMoved = (await this.#send(leg, rules)) || hasMoved;
    }
    this.isAwaitingBusyRole = [...this.awaited].some((name) => !(this.seen.get(name) instanceof DispatchError));
    return hasMoved;
  }

  async #see(role: Role): Promise<Presence | undefined> {
    const seen = this.seen.get(role.name) ?? (await seeRole(this.dispatch, role, this.#abandoned).catch(asFault));
    this.seen.set(role.name, seen);
    return seen instanceof DispatchError ? undefined : seen;
  }

  async #send(leg: Leg, rules: string): Promise<boolean> {
    const { dispatch } = this;
    const { registry } = dispatch;
    const role = roleOf(registry, leg);
    const presence = await this.#see(role);
    // A prompt to an agent that is asking the user something could press a button.
    if (!presence?.isPromptable || dispatch.host.clock.monotonic() < (this.#refusals.get(role.name)?.until ?? 0)) {
      this.awaited.add(role.name);
      return false;
    }
    const nonce = randomUUID();
    const nonceHash = hashOfNonce(nonce);
    const text = role.kind !== BUILTIN && (await import("./prompts.js")).hopPrompt(dispatch, leg, nonce);
    const command = {
      ...leg,
      generation: presence.generation,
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

  /** Each refusal is on record, so a role that keeps refusing is asked less and less often. */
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
