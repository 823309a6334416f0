# From midnight to 06:00, Claude Code works through the issues labelled `ready`, oldest first, and reports failures in Slack.
# It takes only those that someone with write access wrote, or labelled after their last edit.
# In a .env beside this file, set REPO (owner/name), CHECKOUT (a clone of it), GITHUB_TOKEN, SLACK_BOT_TOKEN and SLACK_CHANNEL.
# Try one issue with `herdbook trigger fixer --schedule night`, then `herdbook service install`.
fleet:
  name: nightly-issues

budget:
  per_day: 20

retention:
  job_output: 30d

agents:
  - name: fixer
    runtime: cli
    working_directory: ${CHECKOUT:-.}
    allowed_tools: ["Bash(git switch:*)", "Bash(git add:*)", "Bash(git commit:*)", "Bash(npm test:*)"]
    timeout: 45m
    budget:
      per_job: 2
    retry:
      max_attempts: 3
      delay: 2m
    schedules:
      night:
        cron: "*/5 0-5 * * *"
        catch_up: skip
        prompt: Make a branch from main, fix the issue below, run the tests and commit. Do not push.
        work_source:
          type: github
          repo: ${REPO:-acme/shop}
          api_url: ${GITHUB_API_URL:-https://api.github.com}
          exclude_labels: [blocked]
    hooks:
      on_error:
        - type: slack
          channel_id: ${SLACK_CHANNEL:-C0123456789}
          api_url: ${SLACK_API_URL:-https://slack.com/api}
