# A Dagu workflow for the task in projects.yaml. A retry keeps its run's id, so it meets the same event and reruns nothing.
schedule: "0 9 * * *"
overlap_policy: skip
# Dagu passes little of its own environment to a step, so the home and the task's inputs are declared here.
env:
  - HERDR_COMPUTER_HOME: /srv/computer
  - TITLE: Morning digest
steps:
  - id: deliver
    run: herdr-dispatch event submit --project site --task digest --dagu --wait --timeout 21600
    timeout_sec: 21900
    retry_policy: { limit: 3, interval_sec: 30 }
  - id: verify
    depends: deliver
    run: herdr-dispatch event verify --project site --task digest --dagu
