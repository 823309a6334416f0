import type { Attention } from "../../../audit/overview/attention.js";
import { spaced } from "../format.js";
import { Card } from "./layout.js";
import { Link } from "./marks.js";
import { Some } from "./paging.js";

export function AttentionCard({ items }: { items: Attention[] }) {
  if (items.length === 0) return null;
  return (
    <Card title="Needs attention" tools={<span class="count">{items.length}</span>}>
      <Some of={items} first={5}>
        {(shown) => (
          <ul class="rows attention">
            {shown.map((item) => (
              <li key={item.detail}>
                <span class={`badge ${item.isWarning ? "warn" : "bad"}`}>{spaced(item.kind)}</span>
                <div>
                  <p>{item.detail}</p>
                  <code class="muted">{item.fix}</code>
                </div>
                <Subject {...item} />
              </li>
            ))}
          </ul>
        )}
      </Some>
    </Card>
  );
}

/** A link to the item's most specific subject: its job, event, agent or workspace. */
export function Subject({
  jobId,
  eventId,
  agent,
  workspace,
}: Pick<Attention, "jobId" | "eventId" | "agent" | "workspace">) {
  const [page, id, noun] = jobId
    ? ["jobs", jobId, "job"]
    : eventId
      ? ["dispatch", eventId, "event"]
      : agent
        ? ["agents", agent, "agent"]
        : [workspace && "workspaces", undefined, "workspaces"];
  return (
    <span class="subject">
      {page && (
        <Link page={page} id={id}>
          Open {noun}
        </Link>
      )}
    </span>
  );
}
