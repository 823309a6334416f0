import type { Views } from "../../views.js";
import { Facts } from "./layout.js";

/** Collapsed by default, since a delivery's body can be very long. */
export function WorkItemsCard({ workItems }: Views["job"]) {
  if (!workItems) return null;
  const title = workItems.every(({ source }) => source === "webhook") ? "Webhook delivery" : "Work items";
  return (
    <details class="card items" aria-label={title}>
      <summary>
        <h2>{title}</h2>
      </summary>
      {workItems.map((item, index) => (
        <Facts key={index} of={Object.fromEntries(Object.entries(item).map(([name, value]) => [name, shown(value)]))} />
      ))}
    </details>
  );
}

const shown = (value: unknown) => <pre>{typeof value === "string" ? value : JSON.stringify(value, undefined, 2)}</pre>;
