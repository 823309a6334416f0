import type { FleetEventOf } from "../events/fleet.js";
import type { FleetState } from "./fleet-state.js";
import { EMPTY_QUEUE } from "./queue.js";
import { isWithin } from "./workspace.js";

type FolderMove = NonNullable<FleetEventOf<"fleet.moved">["folder"]>;

export function evolveRelocation(
  state: FleetState,
  event: FleetEventOf<"fleet.moved" | "fleet.copied">,
  seq: number,
): void {
  if (event.type === "fleet.copied") {
    // These stay with the original.
    const none = { supervisor: undefined, settling: undefined, chats: undefined, workers: undefined };
    Object.assign(state, none, EMPTY_QUEUE, { copyId: event.fleetId });
  }
  const { folder } = event;
  if (!folder) return;
  state.moves = [...(state.moves ?? []), { ...folder, seq }];
  const switches = [...state.agents.values()].flatMap(({ schedules }) =>
    [...schedules.values()].flatMap(({ switchedUnder }) => switchedUnder ?? []),
  );
  for (const holder of [state.config, ...switches, ...(state.inbox ?? []), ...(state.retries ?? [])]) {
    if (holder?.configPath) holder.configPath = afterMove(holder.configPath, folder);
  }
}

/** Where a path that was recorded in commit `seq` is now, if it was in the fleet's folder and that has moved since. */
export function pathNow({ moves = [] }: FleetState, path: string, seq: number): string {
  return moves.filter((move) => move.seq > seq).reduce(afterMove, path);
}

function afterMove(path: string, { from, to }: FolderMove): string {
  return isWithin(path, from) ? to + path.slice(from.length) : path;
}
