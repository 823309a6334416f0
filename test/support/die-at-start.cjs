// Preloaded into a command, which it kills once a job's start is on disk and before that job's gate opens.
// DIE_AT_START is text that the start's commit must have.
const fs = require("node:fs");

const isStart = (line) => line.includes('"job.started"') && line.includes(process.env.DIE_AT_START);
for (const name of ["fsyncSync", "fdatasyncSync"]) {
  const original = fs[name];
  fs[name] = (descriptor) => {
    original(descriptor);
    const ledger = ".herdctl/ledger.jsonl";
    if (fs.fstatSync(descriptor).ino !== fs.statSync(ledger, { throwIfNoEntry: false })?.ino) return;
    if (isStart(fs.readFileSync(ledger, "utf8").trim().split("\n").at(-1))) process.kill(process.pid, "SIGKILL");
  };
}
