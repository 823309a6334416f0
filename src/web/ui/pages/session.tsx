import { localTime, plural } from "../../../audit/wording.js";
import { useScene } from "../data/scene.js";
import { useView } from "../data/use-view.js";
import { Card, Facts, Page } from "../parts/layout.js";
import { Link, Time } from "../parts/marks.js";
import { Empty, Loaded } from "../parts/states.js";

export function SessionPage({ id }: { id: string }) {
  const { agent } = useScene().route.query;
  const answer = useView("session", { id, agent });
  return (
    <Page title={answer.data?.session.customName ?? "Chat session"}>
      <Loaded answer={answer}>
        {({ session, messages, earlier }) => (
          <div class="columns">
            <Card title="Conversation">
              {messages.length === 0 && <Empty title="Nothing has been said" />}
              <ol class="messages">
                {earlier > 0 && <li class="notice">This leaves out {plural(earlier, "earlier message")}.</li>}
                {messages.map(({ role, content, timestamp }, index) => (
                  <li key={earlier + index} class={role}>
                    <small>
                      <strong>{role === "user" ? "Prompt" : (agent ?? "Agent")}</strong>{" "}
                      {timestamp && localTime(timestamp)}
                    </small>
                    <p class="prose">{content}</p>
                  </li>
                ))}
              </ol>
            </Card>
            <Card title="Details">
              <Facts
                of={{
                  Agent: agent && <Link page="agents" id={agent} />,
                  "Begun by": session.createdByJobId && <Link page="jobs" id={session.createdByJobId} />,
                  Changed: <Time at={session.lastModified} />,
                  Session: <code>{session.sessionId}</code>,
                  Directory: <code>{session.workingDirectory}</code>,
                }}
              />
            </Card>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
