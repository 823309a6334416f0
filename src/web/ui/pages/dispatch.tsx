import { localTime } from "../../../audit/wording.js";
import { useView } from "../data/use-view.js";
import { CausesCard } from "../parts/entries.js";
import { type DispatchRecord, Hops } from "../parts/hops.js";
import { Card, Facts, Page } from "../parts/layout.js";
import { Badge, Link, Time } from "../parts/marks.js";
import { useLimit } from "../parts/paging.js";
import { Empty, Loaded } from "../parts/states.js";

export function DispatchPage() {
  const { limit, more } = useLimit();
  return (
    <Page title="Dispatch" lead="Each event goes out to its project's handler and back, hop by hop.">
      <Card title="Events, unfinished first">
        <Loaded answer={useView("dispatch", { limit })}>
          {({ events, hasMore }) => (
            <>
              {events.length === 0 && (
                <Empty title="No events">
                  <code>herdr-dispatch event submit</code> sends one.
                </Empty>
              )}
              <ul class="rows events">
                {events.map((event) => (
                  <li key={event.event_id}>
                    <div>
                      <Link page="dispatch" id={event.event_id} /> <EventBadge {...event} />
                      <small>
                        {event.payload.project}/{event.payload.task} · <Time at={event.created_at} />
                      </small>
                    </div>
                    <Hops event={event} />
                    <Trouble {...event} />
                  </li>
                ))}
              </ul>
              {more(hasMore, events.length)}
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

export function EventPage({ id }: { id: string }) {
  const answer = useView("dispatch", { id });
  const found = answer.data?.events[0];
  return (
    <Page title={id} badge={found && <EventBadge {...found} />}>
      <Loaded answer={answer}>{({ events: [event] }) => event && <Event event={event} />}</Loaded>
    </Page>
  );
}

function Event({ event }: { event: DispatchRecord }) {
  const { payload, verification, reconciliation } = event;
  const result = event.result ?? event.project_result;
  return (
    <div class="columns">
      <div>
        <Trouble {...event} />
        <Card title="Hops">
          <div class="padded">
            <Hops event={event} />
          </div>
        </Card>
        <CausesCard id={event.event_id} kind="event" />
      </div>
      <div>
        <Card title="Details">
          <Facts
            of={{
              Project: payload.project,
              Task: payload.task,
              Scope: payload.definition.scope,
              Submitted: localTime(event.created_at),
              Changed: localTime(event.updated_at),
              Directory: <code>{payload.project_cwd}</code>,
              Verified: verification && <Badge state={verification.passed ? "passed" : "failed"} />,
              Reconciled: reconciliation && `${reconciliation.decision}: ${reconciliation.reason}`,
            }}
          />
        </Card>
        {result && (
          <Card title="Result">
            <pre class="padded">{JSON.stringify(result, undefined, 2)}</pre>
          </Card>
        )}
      </div>
    </div>
  );
}

/** Until the event ends, `state` covers only the first hop, and a later hop may be uncertain. */
function EventBadge({ state, uncertainty }: DispatchRecord) {
  return <Badge state={uncertainty ? "delivery_unknown" : (state ?? "queued")} />;
}

function Trouble({ uncertainty, waiting }: DispatchRecord) {
  const trouble = uncertainty ?? waiting;
  return trouble ? <p class={uncertainty ? "notice warn" : "notice"}>{trouble.detail}</p> : null;
}
