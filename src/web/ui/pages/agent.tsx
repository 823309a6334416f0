import { agentStatusText, plural, queuedText } from "../../../audit/wording.js";
import { CAPABILITIES } from "../../../events/runtime.js";
import { act } from "../data/api.js";
import { useView } from "../data/use-view.js";
import { ActionButton, showJob } from "../parts/action-button.js";
import { AttentionCard } from "../parts/attention.js";
import { Budget } from "../parts/budget.js";
import { JobList } from "../parts/job-list.js";
import { Card, Facts, Page } from "../parts/layout.js";
import { Badge, Link, Time } from "../parts/marks.js";
import { Some } from "../parts/paging.js";
import { Schedules } from "../parts/schedules.js";
import { Empty, Loaded } from "../parts/states.js";
import { WebhooksCard } from "../parts/webhooks.js";

export function AgentPage({ id }: { id: string }) {
  const answer = useView("agent", { name: id });
  const known = answer.data?.agent;
  const trigger = (
    <ActionButton
      label="Trigger"
      question={`Start a job of ${id}?`}
      emptyPrompt="Leave empty for the agent's own prompt"
      kind="primary"
      act={(prompt) => act("trigger", { agent: id, prompt }).then(showJob)}
    />
  );
  return (
    <Page
      title={id}
      badge={known && <Badge state={agentStatusText(known)} />}
      lead={known?.description}
      tools={known && trigger}
    >
      <Loaded answer={answer}>
        {({ agent, concerns, isRunning, webhooks, failure }) => (
          <>
            {failure && <p class="notice bad">Its last job failed{failure.error ? `: ${failure.error}` : "."}</p>}
            <AttentionCard items={concerns.map((concern) => ({ ...concern, agent: undefined, isWarning: true }))} />
            <div class="columns">
              <div>
                <Card title="Schedules">
                  <Schedules schedules={agent.schedules} isFleetRunning={isRunning} />
                </Card>
                <WebhooksCard webhooks={webhooks} />
                <Card title="Jobs">
                  <JobList agent={agent.qualifiedName} isOwn />
                </Card>
              </div>
              <div>
                <Card title="Details">
                  <Facts
                    of={{
                      Runtime: agent.runtime,
                      Model: agent.model,
                      Running: `${agent.runningCount} of at most ${agent.maxConcurrent}${queuedText(agent.queuedCount)}`,
                      "Spent today": agent.budget && <Budget budget={agent.budget} />,
                      Directory: agent.working_directory && <code>{agent.working_directory}</code>,
                      History: (
                        <Link page="history" query={{ agent: agent.qualifiedName }}>
                          All its events
                        </Link>
                      ),
                    }}
                  />
                </Card>
                {CAPABILITIES[agent.runtime].listsSessions && <Sessions agent={agent.qualifiedName} />}
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Sessions({ agent }: { agent: string }) {
  return (
    <Card title="Chat sessions">
      <Loaded answer={useView("sessions", { agent })}>
        {(sessions) =>
          sessions.length === 0 ? (
            <Empty title="No sessions">Each job or chat in its directory leaves one.</Empty>
          ) : (
            <Some of={sessions} first={6}>
              {(shown) => (
                <ul class="rows sessions">
                  {shown.map(({ sessionId, customName, firstPrompt, messageCount = 0, lastModified }) => (
                    <li key={sessionId}>
                      <Link page="sessions" id={sessionId} query={{ agent }}>
                        {customName || firstPrompt || sessionId}
                      </Link>
                      <small>
                        {plural(messageCount, "message")} · <Time at={lastModified} />
                      </small>
                    </li>
                  ))}
                </ul>
              )}
            </Some>
          )
        }
      </Loaded>
    </Card>
  );
}
