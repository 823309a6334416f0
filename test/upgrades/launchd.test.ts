import fs from "node:fs";
import { expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { protectedFoldersOf } from "../../src/adapters/services/protected-folders.js";
import { readLaunchdAgent } from "../../src/adapters/services/read-unit.js";
import { loadFleet } from "../../src/config/load.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { installService } from "../../src/supervisor/service.js";
import { sandbox } from "../support/sandbox.js";
import { start } from "./support.js";

/** A stand-in. `bootstrap` gives each status in the file `statuses` in turn, and runs the check of access. */
const LAUNCHCTL = `#!${process.execPath}
const fs = require("fs"), [verb, target, file] = process.argv.slice(2), here = (name) => __dirname + "/../" + name;
const isCheck = /access-check|probe/.test(file ?? target);
fs.appendFileSync(here("calls"), verb + (isCheck ? " check" : "") + "\\n");
if (verb === "bootstrap" && isCheck) {
  const words = /<array>(.*)<\\/array>/s.exec(fs.readFileSync(file, "utf8"))[1].split("</string>").slice(0, -1)
    .map((word) => word.slice("<string>".length).replace(/&#(\\d+);/g, (_, code) => String.fromCharCode(code)));
  require("child_process").spawn(words[0], ["--require", here("privacy.cjs"), ...words.slice(1)], { stdio: "ignore" }).unref();
} else if (verb === "bootstrap") {
  const [status = 0, ...rest] = JSON.parse(fs.readFileSync(here("statuses")));
  fs.writeFileSync(here("statuses"), JSON.stringify(rest));
  if (status) console.error("Bootstrap failed: " + status);
  process.exit(status);
}`;

const DENY_DESKTOP = `const fs = require("fs"), { readdirSync } = fs;
fs.readdirSync = (path) => { if (path.endsWith("Desktop")) throw { code: "EPERM" }; return readdirSync(path); };`;

function mac({ folder = "home/fleet", statuses = [], agents = [] } = {}) {
  const box = sandbox();
  box.write("bin/launchctl", LAUNCHCTL, 0o755);
  box.write("statuses", statuses);
  box.write("privacy.cjs", DENY_DESKTOP);
  box.write(`${folder}/herdctl.yaml`, { agents });
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
  const store = new FleetStore(systemHost, box.path(folder, ".herdctl"), "test");
  const install = async () =>
    installService(store, await loadFleet(box.path(folder), box.env), box.env, { platform: "darwin" });
  return { box, install };
}

test("bootstrap is tried again while launchd is still unloading the last job", async () => {
  const { box, install } = mac({ statuses: [5, 37] });
  await install();
  expect(box.lines("calls")).toEqual(["bootout", "bootstrap", "bootstrap", "bootstrap"]);
});

test("any other failure is reported at once", async () => {
  const { box, install } = mac({ statuses: [125] });
  await expect(install()).rejects.toThrow("Bootstrap failed: 125");
  expect(box.lines("calls")).toEqual(["bootout", "bootstrap"]);
});

test("a fleet in Documents has its access checked under launchd first, and its log lies outside", async () => {
  const { box, install } = mac({ folder: "home/Documents/fleet" });
  const { files, name } = await install();
  expect(box.lines("calls")).toEqual(["bootout check", "bootstrap check", "bootout check", "bootout", "bootstrap"]);
  expect(files[0].content).toContain(`<string>${box.path("home/Library/Logs/herdbook", name)}.log<`);
  expect(box.exists("home/Library/Logs/herdbook")).toBe(true);
});

test("if an agent's folder is denied, nothing is installed, and the error says what to allow", async () => {
  const agents = ["Desktop", "Downloads"].map((name) => ({ name, working_directory: `~/${name}/site` }));
  const { box, install } = mac({ agents });
  await expect(install()).rejects.toThrow(`into ${box.path("home/Desktop")}. Allow ${process.execPath} in System`);
  expect([box.exists("home/Library/LaunchAgents"), box.lines("calls").at(-1)]).toEqual([false, "bootout check"]);
});

test("the agent's command runs the fleet, and cuts a long log down to its last whole lines", async () => {
  const command = ["sh", "-c", 'echo "[$HERDBOOK_SERVICE_LOG]" > ran'];
  const { box, install } = mac({ agents: [{ name: "a", command, schedules: { s: { interval: "1d" } } }] });
  const { argv, env } = readLaunchdAgent((await install()).files[0].content);
  const line = `${"x".repeat(999)}\n`;
  box.write("home/fleet/.herdctl/service.log", `${line.repeat(11_000)}last\n`);
  start(box, argv, { cwd: "/", env: { HOME: box.env.HOME, ...env } });
  await expect.poll(() => box.lines("home/fleet/ran")).toEqual(["[]"]);
  expect(box.read("home/fleet/.herdctl/service.log") === `${line.repeat(5242)}last\n`).toBe(true);
});

test("protected folders are known through links, and by whole names", () => {
  const box = sandbox();
  box.write("home/Library/Mobile Documents/notes/file");
  fs.symlinkSync(box.path("home/Library/Mobile Documents/notes"), box.path("home/notes"));
  const paths = [
    box.path("home/notes/a"),
    box.path("home/Documents2"),
    "/Volumes/Backup/a",
    "/Volumes/Backup/b",
    "start",
  ];
  expect(protectedFoldersOf(paths, box.env)).toEqual([box.path("home/Library/Mobile Documents"), "/Volumes/Backup"]);
});
