import type { Views } from "../../views.js";
import { Card } from "./layout.js";

export function WebhooksCard({ webhooks }: Pick<Views["agent"], "webhooks">) {
  if (webhooks.length === 0) return null;
  return (
    <Card title="Webhooks">
      <ul class="rows webhooks">
        {webhooks.map(({ schedule, url, fault, waiting }) => (
          <li key={schedule}>
            <div>
              <p>{schedule}</p>
              {url ? <code>{url}</code> : <small>{fault}.</small>}
            </div>
            <span class={`badge ${waiting > 0 ? "warn" : "quiet"}`}>{waiting} waiting</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
