import { localTime } from "../../../audit/wording.js";
import type { EntryView } from "../../entry-view.js";
import { useScene } from "../data/scene.js";
import { useView } from "../data/use-view.js";
import { Subject } from "./attention.js";
import { Card } from "./layout.js";
import { toneOf } from "./marks.js";
import { Loaded } from "./states.js";

/** Each entry's time is a button that shows the dashboard as of that moment. */
export function Entries({ entries, hasLinks }: { entries: EntryView[]; hasLinks?: boolean }) {
  const { refine } = useScene();
  return (
    <ol class={hasLinks ? "rows entries" : "chain"}>
      {entries.map((entry, index) => (
        <li key={index} class={toneOf(entry.severity)}>
          <button type="button" class="when" title="Go to this moment" onClick={() => refine({ at: entry.at })}>
            {localTime(entry.at)}
          </button>
          <code title={`${entry.ledger}:${entry.seq}`}>{entry.type}</code>
          <p>{entry.text}</p>
          {hasLinks && <Subject {...entry} />}
        </li>
      ))}
    </ol>
  );
}

export function CausesCard({ id, kind }: { id: string; kind: "job" | "event" }) {
  return (
    <Card title="Chain of causes">
      <Loaded answer={useView("why", { id, kind })}>
        {({ summary, causes }) => (
          <div class="padded">
            <p class="prose">{summary.join("\n")}</p>
            <Entries entries={causes} />
          </div>
        )}
      </Loaded>
    </Card>
  );
}
