import { once } from "node:events";
import { writeSync } from "node:fs";
import { diskWithFiles, notesLedger, unlockedDisk } from "./notes-ledger.js";

// Commits with no lock and prints each note once it is acknowledged. With a tear count it dies in mid-write.
const [path, name, count, tearAt] = process.argv.slice(2);
let writes = 0;
const disk = diskWithFiles(
  (file) => ({
    append(bytes) {
      if (++writes !== Number(tearAt)) return file.append(bytes);
      file.append(bytes.subarray(0, (writes * 37) % bytes.length));
      process.kill(process.pid, "SIGKILL");
    },
  }),
  unlockedDisk,
);
const ledger = notesLedger(path, { disk });
writeSync(2, "ready\n");
await once(process.stdin.resume(), "end");
for (let index = 0; index < Number(count); index++) {
  const commit = await ledger.commit((state) => [{ type: "noted", text: `${name}-${index}`, sawCount: state.count }]);
  writeSync(1, `${commit.events[0].text}\n`);
}
