import { localTime } from "../../../audit/wording.js";
import { CAPABILITIES } from "../../../events/runtime.js";
import type { Views } from "../../views.js";
import { act, urlOf } from "../data/api.js";
import { useScene } from "../data/scene.js";
import { useView } from "../data/use-view.js";
import { compact } from "../format.js";
import { ActionButton, showJob } from "../parts/action-button.js";
import { CausesCard } from "../parts/entries.js";
import { costOf, JobBadge, JobDuration } from "../parts/job-list.js";
import { Card, Facts, Page } from "../parts/layout.js";
import { Link } from "../parts/marks.js";
import { Output } from "../parts/output.js";
import { Empty, Loaded } from "../parts/states.js";
import { WorkItemsCard } from "../parts/work-items.js";

export function JobPage({ id }: { id: string }) {
  const answer = useView("job", { id });
  const { data } = answer;
  return (
    <Page title={id} badge={data && <JobBadge job={data.job} />} tools={data && <Controls {...data} />}>
      <Loaded answer={answer}>
        {(view) => (
          <>
            {view.job.error && <p class="notice bad">{view.job.error}</p>}
            {view.wait && <p class="notice">It waits for a worker: {view.wait}.</p>}
            <Figures {...view} />
            <div class="columns">
              <div>
                <OutputCard {...view} />
                {view.job.prompt && (
                  <Card title="Prompt">
                    <p class="prose padded">{view.job.prompt}</p>
                  </Card>
                )}
                <WorkItemsCard {...view} />
                <CausesCard id={id} kind="job" />
              </div>
              <Details {...view} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

const CANCELS = {
  job: { label: "Cancel job", question: "Stop this job and all that it started?" },
  retry: { label: "Cancel retry", question: "Drop this job's planned retry?" },
  hooks: { label: "Cancel hooks", question: "Stop this job's shell hooks? Its outcome stays as it is." },
};

function Controls({ job: { id: jobId }, phase, willRetry }: Views["job"]) {
  const cancel = willRetry ? CANCELS.retry : phase === "hooks" ? CANCELS.hooks : phase !== "ended" && CANCELS.job;
  return (
    <>
      <ActionButton
        label="Fork"
        question="Start a job that goes on from this one?"
        emptyPrompt="Leave empty for this job's prompt"
        act={(prompt) => act("fork", { jobId, prompt }).then(showJob)}
      />
      {cancel && <ActionButton {...cancel} kind="danger" act={() => act("cancel", { jobId })} />}
    </>
  );
}

function Figures({ job }: Views["job"]) {
  const { usage } = job;
  return (
    <Facts
      as="figures"
      of={{
        Agent: <Link page="agents" id={job.agent} />,
        Duration: <JobDuration job={job} />,
        Cost: costOf(job) ?? (
          <small>
            {!job.finished_at && CAPABILITIES[job.runtime].reportsCost ? "known when it ends" : "none reported"}
          </small>
        ),
        "Tokens in / out": usage && `${compact(usage.input_tokens)} / ${compact(usage.output_tokens)}`,
      }}
    />
  );
}

function OutputCard({ job: { id, finished_at: finishedAt }, prunedAt }: Views["job"]) {
  const { at } = useScene();
  if (prunedAt || (at && !finishedAt)) {
    return (
      <Card title="Output">
        {prunedAt ? (
          <Empty title="The output is gone">It was pruned at {localTime(prunedAt)}.</Empty>
        ) : (
          <Empty title="It was still running">How much it had printed by this moment is not recorded.</Empty>
        )}
      </Card>
    );
  }
  return (
    <Card title="Output" tools={<a href={urlOf("api/output.txt", { id })}>Download</a>}>
      <Output jobId={id} />
    </Card>
  );
}

function Details({ job }: Views["job"]) {
  const { session_id: sessionId, agent, usage } = job;
  return (
    <Card title="Details">
      <Facts
        of={{
          "Started by": [job.trigger_type, job.schedule].filter(Boolean).join(" · "),
          Started: localTime(job.started_at),
          Ended: job.finished_at && localTime(job.finished_at),
          "Exit code": job.exit_code,
          Runtime: job.runtime,
          Models: Object.keys(usage?.per_model ?? {}).join(", "),
          Turns: usage?.num_turns,
          Worker: job.worker,
          Directory: job.working_directory && <code>{job.working_directory}</code>,
          Session:
            sessionId &&
            (!CAPABILITIES[job.runtime].listsSessions || job.worker ? (
              <code>{sessionId}</code>
            ) : (
              <Link page="sessions" id={sessionId} query={{ agent }} />
            )),
          "Fork of": job.forked_from && <Link page="jobs" id={job.forked_from} />,
          "Retry of": job.retry_of && <Link page="jobs" id={job.retry_of} />,
          "Work items": job.work_items.join(", "),
          "Denied tools": job.denied_tools.join(", "),
          History: (
            <Link page="history" query={{ job: job.id }}>
              All its events
            </Link>
          ),
        }}
      />
    </Card>
  );
}
