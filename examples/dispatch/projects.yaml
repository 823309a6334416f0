version: 1
computer:
  id: desk
  mode: standalone
  timezone: Europe/Berlin
  orchestrator: { kind: builtin }
projects:
  site:
    enabled: true
    path: site
    orchestrator: { key: site, kind: builtin }
    tasks:
      digest:
        scope: Add a line to the day's digest.
        entrypoint: [sh, -c, 'echo "$TITLE" >> "$1"', sh, "digest-${date}.txt"]
        verify_entrypoint: [grep, -F, -e, "${env:TITLE}", "digest-${date}.txt"]
        input_env: [TITLE]
        timeout_seconds: 60
