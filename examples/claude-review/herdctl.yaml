# Your own Claude Code reads this repository and reports on it. It can change nothing.
fleet:
  name: claude-review

agents:
  - name: reviewer
    runtime: cli
    working_directory: ../..
    workspace_claim: off
    prompt: Read README.md and docs/ledger.md. In five lines, say what this project promises and where it could fail.
    tools: [Read, Glob, Grep]
    max_turns: 8
    timeout: 3m
    schedules:
      hourly:
        interval: 1h
