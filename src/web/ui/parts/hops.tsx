import type { Views } from "../../views.js";
import { spaced } from "../format.js";
import { toneOf } from "./marks.js";

export type DispatchRecord = Views["dispatch"]["events"][number];

/** An event's hops to its handler and back. With no project role, there are only the first hop and the handler. */
export function Hops({ event }: { event: DispatchRecord }) {
  const { project_delivery: project, computer_return: back, execution_claim: claim, payload } = event;
  const hasProject = payload.project_agent !== undefined;
  const hops = [
    { name: "Computer", state: event.accepted_at || project ? "accepted" : event.state },
    hasProject && { name: "Project", state: project?.accepted_at ? "accepted" : project?.state },
    { name: "Handler", state: claim && (hasProject ? project?.state : event.state) },
    hasProject && { name: "Return", state: back?.state },
  ].filter((hop) => hop !== false);
  return (
    <ol class="hops" aria-label="Hops">
      {hops.map(({ name, state }) => {
        const shown = name === "Handler" && state === "accepted" ? "running" : state;
        return (
          <li key={name} class={toneOf(shown)}>
            {name}
            <small>{shown ? spaced(shown) : "–"}</small>
          </li>
        );
      })}
    </ol>
  );
}
