import type { ActorView, DataOf, LeaseView, WorkflowView } from "../../workspaces/contracts.js";
import { plural, relativeTime, table } from "../shared/format.js";
import { colors, labels, oneLine } from "../shared/terminal.js";

type Status = DataOf<"status">;

export function leaseTable(leases: LeaseView[]): string {
  const rows = leases.map((lease) => [
    lease.workspace,
    lease.owner,
    lease.live ? "live" : "expired",
    endOf(lease),
    lease.lease_id,
  ]);
  return table(["WORKSPACE", "OWNER", "STATUS", "ENDS", "LEASE"], rows);
}

export function statusText(status: Status, sourceFaults: string[]): string {
  const { bold, yellow } = colors.stdout;
  const occupancies = status.workspaces.filter(({ actors }) => actors.length > 0);
  const actorRows = occupancies.flatMap(({ workspace, state, actors }) =>
    actors.map((actor, index) => [
      index ? "" : workspace,
      index ? "" : state,
      actor.kind,
      actor.pid,
      partyLabel(actor),
      actor.lane_id,
    ]),
  );
  const workflowTable = (records: WorkflowView[] = []) =>
    records.length > 0 &&
    table(
      ["WORKFLOW", "WORKSPACE", "RECORDED AS", "UPDATED"],
      records.map((record) => [record.id, record.workspace, record.status, relativeTime(record.updated_at)]),
    );
  const lines = (all: string[]) => all.map((line) => oneLine(line)).join("\n");
  const sections = {
    Actors: actorRows.length > 0 && table(["WORKSPACE", "STATUS", "KIND", "PID", "PARTY", "LANE"], actorRows),
    Claims: status.claims.length > 0 && leaseTable(status.claims),
    Collisions: lines(status.collisions.map(collisionLine)),
    "Stalled workflows, whose supervisor is gone": workflowTable(status.stalled_workflows),
    "Past workflows": workflowTable(status.historical_records) || lines(historyLines(status)),
    "Writing with no claim": lines(
      status.unclaimed_writers.map(({ kind, pid, workspace }) => `${kind} (pid ${pid}) in ${workspace}`),
    ),
    "Missing evidence": sourceFaults.length > 0 && yellow(lines(sourceFaults)),
  };
  const shown = Object.entries(sections).flatMap(([title, body]) => (body ? `${bold(title)}\n${body}` : []));
  return [headline(status), ...shown].join("\n\n");
}

/** A SwiftBar line ends its text at `|`, and a leading `-` makes a submenu or a rule. */
export function swiftBarText(status: Status, sourceFaults: string[]): string {
  const item = (text: string, style = "") =>
    `${oneLine(text, 200).replaceAll("|", "¦").replace(/^-/, "‑")} | ${style}emojize=false symbolize=false`;
  const isUrgent = status.collisions.some(({ proven }) => proven);
  const needsLook = status.collisions.length + status.stalled_workflows.length + sourceFaults.length > 0;
  const groups = [
    [
      item(
        `fleet ${labels.fixture ? "fixture " : ""}${status.actors.length}${isUrgent || needsLook ? " ⚠" : ""}`,
        isUrgent ? "color=red " : "",
      ),
    ],
    [item(headline(status)), ...sourceFaults.map((fault) => item(fault, "color=orange "))],
    status.collisions.map((collision) => item(`Collision: ${collisionLine(collision)}`, "color=red ")),
    status.workspaces.flatMap(({ workspace, state, actors, claims }) => [
      item(`${workspace} (${state})`),
      ...actors.map((actor) => `--${item(`${actor.kind} ${actor.pid}: ${partyLabel(actor)}`)}`),
      ...claims.map((lease) => `--${item(`Claimed by ${lease.owner}, ends ${endOf(lease)}`)}`),
    ]),
    status.stalled_workflows.map(({ id, workspace }) => item(`Stalled: ${id} in ${workspace}`, "color=orange ")),
    historyLines(status).map((line) => item(`Past: ${line}`)),
    status.unclaimed_writers.map(({ kind, pid, workspace }) => item(`No claim: ${kind} ${pid} in ${workspace}`)),
  ];
  return groups
    .filter((group) => group.length > 0)
    .map((group) => group.join("\n"))
    .join("\n---\n");
}

function headline({ actors, claims, collisions, stalled_workflows: stalled }: Status): string {
  return [
    plural(actors.length, "actor"),
    plural(claims.length, "claim"),
    plural(collisions.length, "collision"),
    plural(stalled.length, "stalled workflow"),
  ].join(", ");
}

function collisionLine({ workspace, parties, proven }: Status["collisions"][number]): string {
  return `${workspace}: ${parties.map(({ name }) => name).join(", ")}${proven ? "" : " (unproven)"}`;
}

function historyLines({ historical_counts: counts }: Status): string[] {
  return counts.map(({ workspace, status, count }) => `${count} ${status ?? "with no status"} in ${workspace}`);
}

function partyLabel({ party }: ActorView): string {
  return party ?? "(unproven)";
}

function endOf({ expires_at, job_id, pid }: LeaseView): string {
  return expires_at ? relativeTime(expires_at) : `with ${job_id ?? `pid ${pid}`}`;
}
