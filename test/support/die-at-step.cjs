// Preloaded into a command, which it kills just before its nth change to the disk.
const fs = require("node:fs");

let stepsLeft = Number(process.env.DIE_AT_STEP);
for (const [owner, name] of [
  ...["renameSync", "symlinkSync", "writeFileSync", "appendFileSync"].map((sync) => [fs, sync]),
  [fs.promises, "cp"],
]) {
  const original = owner[name];
  owner[name] = (...operands) => {
    if (--stepsLeft === 0) process.kill(process.pid, "SIGKILL");
    return original(...operands);
  };
}
