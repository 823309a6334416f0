import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { findProgram } from "../../src/adapters/processes/find-program.js";
import { planServices } from "../../src/adapters/services/deployment.js";
import { CONFIG, computer, DISPATCH, STATE } from "../support/computer.js";
import { ROOT, sandbox } from "../support/sandbox.js";
import { sharedData } from "../support/shared-data.js";

const DAGU_SCHEMA = sharedData("dagu-dag.schema.json");

describe("finding the registry", () => {
  test("help, version and skills need none, under either name", async () => {
    const box = sandbox();
    fs.symlinkSync(DISPATCH, box.path("workspace-orchestrator"));
    for (const [args, expected] of [
      ["--help", "event"],
      ["event --help", "reconcile"],
      ["--version", "0."],
      ["event submit --skills", "name: herdr-dispatch"],
    ]) {
      expect(await box.run(box.path("workspace-orchestrator"), args)).toMatchObject({
        exitCode: 0,
        stdout: expect.stringContaining(expected),
      });
    }
  });

  test.each(["--nope", "event status --nope", "event ack", "broker read"])("%s is a usage_error", async (line) => {
    expect(await computer().call(line)).toMatchObject({ exitCode: 2, code: "usage_error" });
  });

  test("the Computer home must be absolute and exist", async () => {
    const pc = computer();
    for (const home of ["", "home/Work", "/nowhere"])
      expect(await pc.call("check", { HERDR_COMPUTER_HOME: home })).toMatchObject({
        exitCode: 2,
        code: "invalid_configuration",
      });
    expect((await pc.call("check", { HERDR_COMPUTER_HOME: "~/Work/" })).computer_id).toBe("desk");
  });

  test("project paths are from the Computer home, wherever the YAML is or links to", async () => {
    const pc = computer();
    fs.renameSync(pc.path(CONFIG), pc.path("private.yaml"));
    fs.symlinkSync(pc.path("private.yaml"), pc.path(CONFIG));
    for (const command of [
      "projects list",
      "--config private.yaml projects list",
      "projects list --config private.yaml",
    ]) {
      const { projects, managed_count } = await pc.call(command);
      expect([managed_count, projects[1]]).toMatchObject([
        2,
        {
          project: "site",
          repo: pc.path("home/Work/site"),
          route: { name: "project-orchestrator-site" },
          tasks: [{ task: "note", input_env: [], has_verifier: false }, {}],
        },
      ]);
    }
  });

  test("paths prints JSON, one path, or lines for a shell", async () => {
    const pc = computer();
    pc.edit((config) => Object.assign(config, { binding: { idea_dir: "~/it's $here" } }));
    const hosts = pc.path("home/it's $here/private-config/computers");
    const exports = (await pc.dispatch("paths --shell")).stdout;
    const sourced = (await execa("sh", ["-c", `${exports}\necho "$WORKSPACE_HOSTS_DIR"`])).stdout;
    expect([(await pc.call("paths")).hosts, (await pc.dispatch("paths --get hosts")).stdout, sourced]).toEqual([
      hosts,
      hosts,
      hosts,
    ]);
  });
});

describe("a fault in the registry exits 2, and names its line and key", () => {
  const at = (path, value) => (config) => {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((block, key) => block[key], config)[keys.at(-1)] = value;
  };
  test.each([
    ["computer.timezone", "Mars/Olympus", "IANA"],
    ["computer.mode", "bound", "does not lead to"],
    ["computer.orchestrator.args", ["--yolo"], "belong in launcher"],
    ["computer.orchestrator.launcher", ["bash", "-lc", "codex"], "inline shell"],
    ["project_order", ["site"], "docs, site"],
    ["projects.site.enable", true, 'Did you mean "enabled"'],
    ["projects.site.path", "../../bin", "leads out"],
    ["projects.site.path", "site/.git", "not the root"],
    ["projects.site.path", "docs", "has the same one"],
    ["projects.site.path", ".", "Computer home itself"],
    ["projects.docs.orchestrator.key", "site", "same key"],
    ["projects.site.orchestrator.launcher", ["sh", "../x.sh"], "outside the checkout"],
    ["projects.site.tasks.note.entrypoint", "make all", "a program and its arguments"],
    ["projects.site.tasks.note.entrypoint", ["echo", "${env:X}"], "input_env does not list"],
    ["projects.site.tasks.note.timeout_seconds", 7201, "from 1 to 7200"],
  ])("%s: %j", async (path, value, cause) => {
    const pc = computer({ kind: "codex" });
    pc.edit(at(path, value));
    const { exitCode, stderr } = await pc.call("check");
    expect([exitCode, stderr]).toEqual([
      2,
      expect.stringMatching(new RegExp(`projects\\.yaml:\\d+: ${path.replace("docs", "\\w+")}.*${cause}`)),
    ]);
  });

  test("but a disabled project need not exist, and a bound computer that is set up passes", async () => {
    const pc = computer({ kind: "codex" });
    const rules = "home/idea/private-config/computers/desk/orchestration-rules";
    pc.write(`${rules}/profile`, process.platform === "darwin" ? "mac\n" : "omarchy-server\n");
    pc.write("home/.config/dotfiles/computer-id", "desk\n");
    fs.symlinkSync(pc.path(rules), pc.path("home/Work/orchestration-rules"));
    for (const name of ["AGENTS.md", "README.md"]) {
      pc.write(`home/.dotfiles/config/workspace/${name}`);
      fs.rmSync(pc.path("home/Work", name));
      fs.symlinkSync(pc.path("home/.dotfiles/config/workspace", name), pc.path("home/Work", name));
    }
    pc.edit((config) => [
      Object.assign(config.projects.docs, { enabled: false, path: "gone" }),
      Object.assign(config.computer, { mode: "bound" }),
    ]);
    expect(await pc.call("check")).toMatchObject({ exitCode: 0, rules: pc.path(rules) });
  });
});

describe("switching from the original", () => {
  const CLAIMS = "home/.local/state/workspace-orchestrator/execution-claims";
  const NONCE = "11111111-2222-4333-8444-555555555555";
  const DAGU = { DAG_NAME: "d", DAG_RUN_ID: "r" };

  function original() {
    const pc = computer();
    const { entrypoint, scope } = JSON.parse(pc.read(CONFIG)).projects.site.tasks.note;
    const cwd = pc.path("home/Work/site");
    const payload = {
      project: "site",
      task: "note",
      project_cwd: cwd,
      definition: { entrypoint, scope },
      project_agent: { name: "project-orchestrator-site", kind: "codex", cwd, args: [] },
      trigger_date: "2026-12-31",
      trigger_computer_id: "desk",
    };
    const record = (state, more = {}) => ({
      state,
      payload,
      nonce: NONCE,
      created_at: "2026-12-31T01:00:00+00:00",
      ...more,
    });
    const events = {
      "desk:d:r:note": record("completed", { result: { exit_code: 0 } }),
      queued: record("queued"),
      claimed: record("accepted", { project_delivery: { state: "accepted", nonce: NONCE } }),
      unreported: record("accepted", { project_delivery: { state: "accepted", nonce: NONCE } }),
    };
    const claim = (id) => `${CLAIMS}/${createHash("sha256").update(`${id}:${NONCE}`).digest("hex")}`;
    pc.write(`${STATE}/orchestrator-events.json`, { schema: 2, events, ready: null });
    pc.write(`${claim("claimed")}.json`, "");
    for (const id of ["unreported", "pruned"])
      pc.write(`${claim(id)}.json`, { event_id: id, nonce: NONCE, started_at: 1 });
    pc.write(`${claim("unreported")}.result.json`, { exit_code: 0 });
    return pc;
  }

  test("a retry reruns nothing, unfinished events are uncertain, and its files are left as they were", async () => {
    const pc = original();
    const before = [pc.read(`${STATE}/orchestrator-events.json`), fs.readdirSync(pc.path(CLAIMS))];
    const retry = await pc.call("event submit --project site --task note --dagu --wait", DAGU);
    expect(retry).toMatchObject({
      exitCode: 0,
      event_id: "desk:d:r:note",
      payload: { trigger_date: "2026-12-31" },
      stderr: expect.stringContaining("Took in"),
    });
    for (const id of ["queued", "claimed", "unreported", "pruned"])
      expect(await pc.submit(id)).toMatchObject({ code: "delivery_unknown", uncertainty: { reason: "imported" } });
    await pc.call("pump");
    expect([pc.runs(), pc.ledger("task.imported").length]).toEqual([[], 5]);
    expect(pc.read(`${STATE}/ledger.jsonl`)).not.toContain(NONCE);
    expect([pc.read(`${STATE}/orchestrator-events.json`), fs.readdirSync(pc.path(CLAIMS))]).toEqual(before);
  });

  test("only an event with no claim can be run by a resend", async () => {
    const pc = original();
    expect((await pc.reconcile("claimed", "resend")).code).toBe("event_conflict");
    await pc.reconcile("claimed", "drop");
    for (const id of ["unreported", "queued"]) {
      await pc.reconcile(id, "resend");
      expect((await pc.submit(id)).state).toBe("completed");
    }
    expect(pc.runs()).toEqual(["queued"]);
  });

  test("a result that the original's handler leaves after the switch is taken in too", async () => {
    const pc = original();
    expect((await pc.event("claimed")).project_result).toBeUndefined();
    const key = createHash("sha256").update(`claimed:${NONCE}`).digest("hex");
    pc.write(`${CLAIMS}/${key}.result.json`, { exit_code: 0 });
    await pc.reconcile("claimed", "resend");
    expect([(await pc.submit("claimed")).state, pc.runs()]).toEqual(["completed", []]);
  });

  test("a store that cannot be read stops everything", async () => {
    const pc = original();
    pc.write(`${STATE}/orchestrator-events.json`, "{");
    expect([(await pc.submit("e")).code, pc.runs()]).toEqual(["state_schema_conflict", []]);
  });
});

describe("install", () => {
  const UNITS = "home/.config/systemd/user";
  function machine() {
    const pc = computer({ kind: "codex" });
    for (const name of ["systemctl", "herdr"])
      pc.write(`bin/${name}`, '#!/bin/sh\necho "$*" >> "$HOME/calls"\n', 0o755);
    pc.write("home/.config/dagu/dags/.keep");
    fs.copyFileSync(pc.path(CONFIG), pc.path('50% "$odd".yaml'));
    return { pc, install: (...more) => pc.call(["install", "--config", '50% "$odd".yaml', ...more]) };
  }

  test.skipIf(process.platform !== "linux")(
    "writes what a dry run shows, enables it, and overwrites no stranger's file",
    async () => {
      const { pc, install } = machine();
      const { files, commands } = await install("--dry-run");
      expect([pc.exists(UNITS), pc.exists("home/calls"), pc.ledger()]).toEqual([false, false, []]);
      pc.write(`${UNITS}/workspace-orchestrator.service`, "[Service]");
      expect([(await install()).exitCode, pc.exists("home/calls")]).toEqual([1, false]);
      pc.write(`${UNITS}/workspace-orchestrator.service`, "# Managed by workspace-orchestrator");
      expect((await install()).service).toBe(pc.path(UNITS, "workspace-orchestrator.service"));
      for (const { path, content } of files) expect(fs.readFileSync(path, "utf8")).toBe(content);
      expect(pc.lines("home/calls")).toEqual(commands.map((argv) => argv.slice(1).join(" ")));
      expect(files[1].content).toContain(String.raw`"watch" "--config" "${pc.dir}/50%% \"$$odd\".yaml"`);
    },
  );

  test.skipIf(process.platform !== "linux").each([
    ["an earlier install wrote is removed", "# Managed by workspace-orchestrator", []],
    ["the user wrote stays", "steps: []", ["orchestrator"]],
  ])("the DAG goes where Dagu looks by default, and one in a subfolder that %s", async (_, content, left) => {
    const { pc, install } = machine();
    const dags = "home/.config/dagu/dags";
    pc.write(`${dags}/orchestrator/orchestrator-presence.yaml`, content);
    await install("--dry-run");
    expect(fs.readdirSync(pc.path(dags))).toEqual([".keep", "orchestrator"]);
    expect((await install()).workflow).toBe(pc.path(dags, "herdr-dispatch-presence.yaml"));
    expect(fs.readdirSync(pc.path(dags))).toEqual([".keep", "herdr-dispatch-presence.yaml", ...left]);
  });

  test.skipIf(!findProgram("systemd-analyze", process.env.PATH))("systemd finds no fault in the units", async () => {
    const { pc, install } = machine();
    await install();
    const units = fs.readdirSync(pc.path(UNITS)).map((name) => pc.path(UNITS, name));
    expect(
      (await execa("systemd-analyze", ["verify", "--man=no", ...units], { all: true, reject: false })).all,
    ).not.toContain("workspace-");
  });

  test("launchd gets a property list with its text escaped", () => {
    const service = { name: "w", argv: ["/node", "a <&> b"], env: { HERDR_COMPUTER_HOME: "/h" }, logFile: "/log" };
    const { files, commands } = planServices([service], "mark", { HOME: "/Users/u" }, "darwin");
    expect(files).toMatchObject([
      {
        path: "/Users/u/Library/LaunchAgents/herdbook.w.plist",
        content: expect.stringContaining("<string>a &#60;&#38;&#62; b</string>"),
      },
    ]);
    expect(files[0].content).toContain("<key>HERDR_COMPUTER_HOME</key><string>/h</string>");
    expect(commands.map(({ argv }) => argv[1])).toEqual(["bootout", "bootstrap"]);
  });

  test.skipIf(!DAGU_SCHEMA)("the example DAG and the presence DAG fit Dagu's schema", async () => {
    const validate = new Ajv({ strict: false, validateFormats: false }).compile(
      JSON.parse(fs.readFileSync(DAGU_SCHEMA, "utf8")),
    );
    const presence = (await machine().install("--dry-run")).files.at(-1).content;
    for (const text of [presence, fs.readFileSync(join(ROOT, "examples/dispatch/digest.dag.yaml"), "utf8")]) {
      expect(validate(parse(text)), JSON.stringify(validate.errors)).toBe(true);
    }
    expect(validate({ ...parse(presence), overlap_policy: "nonsense" })).toBe(false);
  });
});
