# Three command agents report on the git repository that this example is in. No account is needed.
fleet:
  name: repo-report

defaults:
  working_directory: ../..
  workspace_claim: off # they only read
  timeout: 1m

agents:
  - name: commits
    description: Lists the latest commits
    command: [git, --no-pager, log, "-3", "--format=%h %s (%ar)"]
    schedules:
      often:
        interval: 3s

  - name: census
    description: Counts the lines in each folder, slowly enough to watch
    command: [sh, examples/repo-report/census.sh]
    prompt: src test docs examples
    schedules:
      # It comes due again before its job is done. The run is skipped, and starts when that job ends.
      eager:
        interval: 3s

  - name: changes
    description: Says what is not committed
    command: [git, status, --short, --branch]
    schedules:
      hourly:
        interval: 1h
      weekday-mornings:
        cron: "0 9 * * MON-FRI"
