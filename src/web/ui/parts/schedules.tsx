import type { ScheduleInfo } from "../../../audit/status/status.js";
import { scheduleStatusText, timingText } from "../../../audit/wording.js";
import { act } from "../data/api.js";
import { useReadOnly } from "../data/scene.js";
import { useAction } from "../data/use-action.js";
import { ActionButton, showJob } from "./action-button.js";
import { Badge, NextRun, Time } from "./marks.js";
import { Empty } from "./states.js";
import { Table } from "./table.js";

export function Schedules({ schedules, isFleetRunning }: { schedules: ScheduleInfo[]; isFleetRunning: boolean }) {
  if (schedules.length === 0) return <Empty title="No schedules">It runs only when it is triggered.</Empty>;
  return (
    <Table
      rows={schedules}
      keyOf={({ name }) => name}
      columns={[
        ["On", (schedule) => <Switch {...schedule} />],
        [
          "Schedule",
          (schedule) => (
            <>
              {schedule.name}
              <small>{timingText(schedule)}</small>
            </>
          ),
        ],
        ["Status", (schedule) => <Badge state={scheduleStatusText(schedule)} />, "minor"],
        ["Last run", ({ lastRunAt }) => lastRunAt && <Time at={lastRunAt} />, "minor"],
        ["Next run", ({ nextRunAt }) => nextRunAt && <NextRun at={nextRunAt} isFleetRunning={isFleetRunning} />],
        [
          "By hand",
          ({ agentName: agent, name: schedule }) => (
            <ActionButton
              label="Run"
              question={`Run ${agent}/${schedule} now?`}
              act={() => act("trigger", { agent, schedule }).then(showJob)}
            />
          ),
          "number",
        ],
      ]}
    />
  );
}

function Switch({ agentName: agent, name: schedule, status }: ScheduleInfo) {
  const [readOnly, { isBusy, fault, run }] = [useReadOnly(), useAction()];
  const isOn = status !== "disabled";
  return (
    <>
      <button
        type="button"
        role="switch"
        aria-label={schedule}
        aria-checked={isOn}
        aria-disabled={isBusy}
        disabled={!!readOnly}
        title={readOnly}
        onClick={() => run(() => act("schedule", { agent, schedule, enabled: !isOn }))}
      />
      {fault && (
        <small class="stderr" role="alert">
          {fault}
        </small>
      )}
    </>
  );
}
