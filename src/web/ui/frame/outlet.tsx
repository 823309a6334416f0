import type { FunctionComponent } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { useScene } from "../data/scene.js";
import { AgentPage } from "../pages/agent.js";
import { DispatchPage, EventPage } from "../pages/dispatch.js";
import { HistoryPage } from "../pages/history.js";
import { JobPage } from "../pages/job.js";
import { JobsPage } from "../pages/jobs.js";
import { OverviewPage } from "../pages/overview.js";
import { SessionPage } from "../pages/session.js";
import { UsagePage } from "../pages/usage.js";
import { WorkspacesPage } from "../pages/workspaces.js";
import { Page } from "../parts/layout.js";
import { Empty, Fault } from "../parts/states.js";

const PAGES = new Map<string, FunctionComponent<{ id: string }>>([
  ["overview", OverviewPage],
  ["agents/", AgentPage],
  ["jobs", JobsPage],
  ["jobs/", JobPage],
  ["sessions/", SessionPage],
  ["workspaces", WorkspacesPage],
  ["dispatch", DispatchPage],
  ["dispatch/", EventPage],
  ["usage", UsagePage],
  ["history", HistoryPage],
]);

let isFirstPage = true;

/** The page that the route names. */
export function Outlet() {
  const { page, id } = useScene().route;
  const [error] = useErrorBoundary();
  useLayoutEffect(() => {
    // Move keyboard focus to the top of the new page, as normal navigation does.
    if (!isFirstPage) document.querySelector("main")?.focus({ preventScroll: true });
    isFirstPage = false;
    scrollTo(0, 0);
  }, []);
  const Shown = PAGES.get(id === undefined ? page : `${page}/`) ?? NoPage;
  return error ? <Fault error={error} /> : <Shown id={id ?? ""} />;
}

function NoPage() {
  return (
    <Page title="Not found">
      <Empty title="There is no such page">Choose one from the menu.</Empty>
    </Page>
  );
}
