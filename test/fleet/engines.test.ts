import { symlinkSync } from "node:fs";
import { execaSync } from "execa";
import { describe, expect, test } from "vitest";
import { canRun, IMAGE, programVolume, realEngine } from "../support/engines.js";
import { modelSandbox } from "../support/model-server.js";
import { FLEET } from "../support/occupancy.js";
import { HELD, sandbox, tempDirectory } from "../support/sandbox.js";

const configOf = (settings, docker = {}) => ({
  defaults: { docker: { enabled: true, image: IMAGE, network: "none", ...docker } },
  agents: [{ name: "a", working_directory: ".", ...settings }],
});

/** Prints each of these files that the job can add to, and each folder in which it can make a file. */
const writable = (...paths) =>
  `for path in ${paths.join(" ")}; do [ -d $path ] && file=$path/new || file=$path; if (echo >> $file) 2>/dev/null; then echo $path; fi; done`;

for (const name of ["docker", "podman"]) {
  describe.skipIf(!canRun(name))(`with real ${name}`, () => {
    const engine = realEngine(name);
    const containers = async () => (await engine.run("ps", "--all", "--quiet")).stdout;

    function fleet() {
      const box = sandbox(undefined, { env: { ...engine.env, PATH: engine.bin, HOST_SECRET: "host-only" } });
      const gitOptions = ["user.name=Host", "user.email=host@example.com", "protocol.file.allow=always"];
      const git = (cwd, line) =>
        execaSync("git", [...gitOptions.flatMap((option) => ["-c", option]), ...line.split(" ")], {
          cwd: box.path(cwd),
        }).stdout;
      return Object.assign(box, {
        git,
        repository(path) {
          box.write(`${path}/src/file`, "one\n");
          for (const line of ["init -b main", "add .", "commit -m first"]) git(path, line);
        },
        job(script, working_directory = ".", docker = {}) {
          box.write("herdctl.yaml", configOf({ command: ["sh", "-ec", script], working_directory }, docker));
          return box.json("trigger a");
        },
        /** The lines that a script prints, which must succeed. */
        async output(...parameters) {
          const { job, output, error } = await box.job(...parameters);
          expect(job, error?.message).toMatchObject({ status: "completed" });
          return output.split("\n").filter(Boolean);
        },
      });
    }

    async function held(script = "", env = {}) {
      const box = fleet();
      Object.assign(box.env, env);
      box.write("herdctl.yaml", configOf({ command: ["sh", "-c", script + HELD[2]] }));
      await box.cli("trigger a --detach");
      await expect.poll(() => box.exists("starts")).toBe(true);
      // Podman's client records the start only after the program has begun.
      await expect.poll(async () => (await engine.run("ps", "--quiet")).stdout).not.toBe("");
      return { box, ...(await box.event("job.started")) };
    }

    describe("a job", () => {
      test("has its variables, its exit status and no capabilities, and its container is removed", async () => {
        const script = 'echo "$KEY $PEM $HOST_SECRET"; grep -E "CapEff|NoNewPrivs" /proc/self/status; exit 3';
        const { job, output } = await fleet().job(script, ".", { env: { KEY: "passed-on", PEM: "two\nlines" } });
        expect(output).toMatch(/^passed-on two\nlines \nCapEff:\s0+\nNoNewPrivs:\s1\n$/);
        expect([job.exitCode, await containers()]).toEqual([3, ""]);
      });

      test("gives its hooks its own metadata as any user, and no file of the host's through a link", async () => {
        const box = fleet();
        box.write("host.json", { host: 1 });
        const hooks = { after_run: [{ type: "shell", command: "cat > payload" }] };
        async function metadataAfter(script) {
          const settings = { command: ["sh", "-ec", script], working_directory: ".", hooks };
          box.write("herdctl.yaml", configOf(settings, { user: "4321:4321", workspace_mode: "ro" }));
          expect((await box.json("trigger a")).job.status).toBe("completed");
          return JSON.parse(box.read("payload")).metadata;
        }
        expect(await metadataAfter(`echo '{"own":1}' > "$HERDBOOK_METADATA_FILE"`)).toEqual({ own: 1 });
        expect(await metadataAfter(`ln -s ${box.path("host.json")} "$HERDBOOK_METADATA_FILE"`)).toBeUndefined();
      });

      test("keeps no registry login with the way to its engine", async () => {
        const { box, jobId } = await held("", { DOCKER_PASSWORD: "made-up-password" });
        expect(box.read(`.herdctl/jobs/${jobId}/input.engine`)).not.toContain("made-up-password");
        await box.cli(`cancel ${jobId} --force`);
      });

      test("with a missing image never ran", async () => {
        const { job } = await fleet().job("true", ".", { image: "localhost/missing" });
        expect(job.exitReason).toBe("not_started");
      });

      test.each([
        ["graceful", "", ""],
        ["forced", "trap '' TERM; ", " --force"],
      ])("is reached by a %s cancel", async (terminationType, trap, flag) => {
        const { box, jobId } = await held(trap);
        expect(await box.json(`cancel ${jobId}${flag}`)).toMatchObject({ terminationType });
        expect([box.events("job.ended")[0].status, await containers()]).toEqual(["cancelled", ""]);
      });

      test("that outlives its client and its watcher is adopted, with all its output", async () => {
        const { box, jobId, process: wrapper } = await held();
        process.kill((await box.event("job.adopted")).watcher.pid, "SIGKILL");
        process.kill(-wrapper.pid, "SIGKILL");
        await box.supervise();
        await expect.poll(async () => (await box.run(FLEET, "repo .")).exitCode).toBe(3);
        box.write("go");
        expect(await box.event("job.ended")).toMatchObject({ status: "completed" });
        expect([box.read(`.herdctl/jobs/${jobId}/stdout`), await containers()]).toEqual(["waiting\nreleased\n", ""]);
      });
    });

    describe("the state and the secrets", () => {
      const LEAKS = "grep -rls -e job.started -e lease -e top-secret";

      test.each([
        ["the workspace", ".", [], "/workspace"],
        ["a volume", "work", ["..:/outer:ro"], "/outer"],
        ["the home directory, as the workspace", "home", [], "/workspace"],
        ["a volume that is a link", "work", ["~/link:/outer"], "/outer"],
      ])("are hidden in %s", async (_, directory, volumes, place) => {
        const box = fleet();
        box.write(".env", "TOKEN=top-secret");
        box.write("work/.keep");
        box.write("home/.local/state/herdbook/other-fleet", "top-secret");
        box.write("home/seen", "top-secret");
        symlinkSync(box.dir, box.path("home/link"));
        const search = `find ${place} -type f ! -name herdctl.yaml -exec ${LEAKS} {} +`;
        expect(await box.output(search, directory, { volumes })).toEqual([expect.stringMatching(/\/seen$/)]);
      });

      test("are out of reach of a job that cleans the repository that its fleet is in", async () => {
        const box = fleet();
        box.env.HERDBOOK_HOME = tempDirectory();
        box.repository(".");
        expect(await box.output("test -L .herdctl; ! cat .herdctl/ledger.jsonl")).toEqual([]);
        await box.output("git clean -qxfd -e herdctl.yaml; test ! -L .herdctl");
        expect((await box.json("jobs")).jobs).toHaveLength(2);
      });

      test("cannot be moved out of hiding", async () => {
        const box = fleet();
        const script = "for path in .local .local/state .local/state/herdbook; do ! mv $path moved; done";
        await box.output(script, "home");
        expect(box.exists("home/.local/state/herdbook")).toBe(true);
      });

      test("are not mounted through a link that an earlier job left in place of a volume", async () => {
        const box = fleet();
        box.write("work/data/.keep");
        const docker = { volumes: ["./data:/data"] };
        await box.output(`rm -r data; ln -s ${box.path("home")} data`, "work", docker);
        const { error } = await box.job("ls /data", "work", docker);
        expect(error.message).toContain(`leads through a link to ${box.path("home")}`);
      });
    });

    describe("git", () => {
      const WORK = "echo two >> src/file; cd src; git add file; git commit -qm second; cd ..";
      // Each of these deletes a ref, for which git must be able to add a file to the repository's own folder.
      const HISTORY = `git stash -qu; git checkout -qb side HEAD~; touch other; git add other; git commit -qm third
        git rebase -q @{-1}; git checkout -q @{-1}; git merge -q side; git branch -qD side; git worktree prune`;

      test.each([
        ["a checkout", "repo", "main"],
        ["a linked worktree", "linked", "job"],
      ])("works in %s, where it cannot write the config or the hooks", async (_, directory, branch) => {
        const box = fleet();
        box.repository("repo");
        box.git("repo", "worktree add -b job ../linked");
        box.git("repo", "worktree add -b other ../other");
        box.git("repo", "config extensions.worktreeConfig true");
        const guarded = writable(
          "$all/config $all/hooks $all/config.worktree $own/config.worktree $all/worktrees/*/commondir",
        );
        const script = `${WORK}; ${HISTORY}; own=$(git rev-parse --git-dir) all=$(git rev-parse --git-common-dir)
          ${guarded}; ! mv .git moved; git status --short`;
        expect(await box.output(script, directory)).toEqual([]);
        expect(box.git("repo", `log --format=%s ${branch}`)).toBe("third\nsecond\nfirst");
        expect(["repo", "linked", "other"].map((path) => box.git(path, "status --short"))).toEqual(["", "", ""]);
      });

      test("works where it tracks the fleet's .env, which the job sees as git has it", async () => {
        const box = fleet();
        box.write(".env", "A=tracked\n");
        box.repository(".");
        box.write(".env", "A=private\n");
        expect(await box.output("cat .env; echo two >> src/file; git commit -qam second")).toEqual(["A=tracked"]);
        expect([box.git(".", "show --name-only --format="), box.read(".env")]).toEqual(["src/file", "A=private\n"]);
      });

      test("gives a linked worktree nothing of the main one's to write, and nothing at all if it is read-only", async () => {
        const box = fleet();
        box.repository("repo");
        box.git("repo", "worktree add ../linked");
        const paths = (names) => `all=$(git rev-parse --git-common-dir); ${writable(names)}; git log --format=%s`;
        expect(await box.output(paths(".git $all/HEAD $all/index"), "linked")).toEqual(["first"]);
        expect(
          await box.output(paths("$all $all/refs $all/worktrees/linked"), "linked", { workspace_mode: "ro" }),
        ).toEqual(["first"]);
      });

      test.each([
        ["of a checkout", "repo", "lib/inner"],
        ["of a linked worktree", "linked", "lib/inner"],
        ["that is the workspace", "repo/lib/inner", "."],
      ])("works in a submodule %s", async (_, directory, inner) => {
        const box = fleet();
        for (const path of ["inner", "repo"]) box.repository(path);
        for (const line of ["submodule add ../inner lib/inner", "commit -m added", "worktree add ../linked"])
          box.git("repo", line);
        box.git("linked", "submodule update --init");
        const script = `git status --short; cd ${inner}; ${WORK}; own=$(git rev-parse --git-dir); ${writable("$own/config $own/hooks")}`;
        expect(await box.output(script, directory)).toEqual([]);
        expect(box.git(`${directory}/${inner}`, "log --format=%s")).toBe("second\nfirst");
      });

      test("shows nothing above a directory inside a repository, unless a volume has its root", async () => {
        const box = fleet();
        box.repository("repo");
        box.git("repo", "worktree add -b job ../linked");
        expect((await box.job("git log", "linked/src")).job.error).toContain("not a git repository");
        await box.output(`cd /repo; ${WORK}`, "linked/src", { volumes: ["..:/repo"] });
        expect(box.git("repo", "log --format=%s job")).toBe("second\nfirst");
      });

      test("can write the config of a checkout whose git directory is a volume", async () => {
        const box = fleet();
        box.repository("repo");
        await box.output("git config job.was here", "repo", { volumes: ["./.git:/workspace/.git"] });
        expect(box.git("repo", "config job.was")).toBe("here");
      });

      test("is given no repository that an earlier job merely pointed to", async () => {
        const box = fleet();
        box.repository("private");
        box.git("private", "worktree add ../linked");
        box.write("work/.keep");
        for (const target of ["private/.git", "private/.git/worktrees/linked"]) {
          await box.output(`echo gitdir: ${box.path(target)} > .git`, "work");
          expect((await box.job("git log", "work")).job.error).toContain("not a git repository");
        }
      });

      test("fails a job that sends the host's git to another config, and undoes that", async () => {
        const box = fleet();
        box.repository("repo");
        const { job } = await box.job("echo ../elsewhere > .git/commondir", "repo");
        expect(job).toMatchObject({ status: "failed", error: expect.stringContaining("repo/.git/commondir") });
        expect(box.git("repo", "log --format=%s")).toBe("first");
      });
    });

    describe("a real agent", () => {
      async function withModel(env = {}) {
        const { box, model } = await modelSandbox({}, { env: { ...engine.env, PATH: engine.bin, ...env } });
        await engine.admit(model.mock.url);
        box.write("work/.keep");
        return { box, model };
      }

      test("claude edits its workspace, is resumed and forked, and sees no other agent's transcript", async () => {
        const { box, model } = await withModel();
        const env = Object.fromEntries(Object.entries(box.env).filter(([key]) => /DISABLE|RETRIES/.test(key)));
        // With this volume, the system prompt's file is mounted inside the hidden state directory.
        const volumes = [programVolume("claude"), `${box.dir}:${box.dir}:ro`];
        const agent = { working_directory: "work", system_prompt: "Be brief", prompt: "do-the-task" };
        const config = configOf(agent, { network: "host", env, volumes });
        config.agents.push({ ...agent, name: "b", prompt: "look-around", allowed_tools: ["Bash"] });
        box.write("herdctl.yaml", config);
        model.calls("do-the-task", "Write", { file_path: "/workspace/made", content: "by claude" }, "Done");
        model.calls("look-around", "Bash", { command: "ls ~/.claude/projects/-workspace > listed" }, "Done");

        const manager = await box.manager();
        const { sessionId, jobId } = await manager.trigger("a", undefined, { wait: true });
        expect(box.read("work/made")).toBe("by claude");
        expect(await manager.getAgentSessions("a")).toMatchObject([{ sessionId, lastAssistant: "Done" }]);
        const resumed = await manager.trigger("a", undefined, { wait: true, resume: true });
        expect(resumed).toMatchObject({ success: true, sessionId });
        expect((await manager.forkJob(jobId, { wait: true })).success).toBe(true);
        const other = await manager.trigger("b", undefined, { wait: true });
        expect([other.success, box.read("work/listed").includes(sessionId)]).toEqual([true, false]);
      });

      test.each([
        ["acceptEdits", true],
        ["plan", false],
      ])("codex uses OPENAI_API_KEY and OPENAI_BASE_URL, and runs commands under %s", async (mode, canWrite) => {
        const { box, model } = await withModel({ OPENAI_API_KEY: "made-up-key" });
        const keys = new Set();
        const { server } = model.mock.serverInstance;
        server.prependListener("request", ({ headers }) => keys.add(headers.authorization));
        // Codex tries a WebSocket first, and this status makes it go on with HTTP.
        server
          .removeAllListeners("upgrade")
          .on("upgrade", (_, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\n\r\n"));
        box.env.OPENAI_BASE_URL = `${model.mock.url}/v1`;
        box.write("codex.toml", box.read("home/.codex/config.toml").replace(/^model_provider.*$/gm, ""));
        const volumes = [programVolume("codex"), "../codex.toml:/home/claude/.codex/config.toml:ro"];
        const agent = { runtime: "codex", working_directory: "work", permission_mode: mode, prompt: "do-the-task" };
        box.write("herdctl.yaml", configOf(agent, { network: "host", volumes }));
        model.calls("do-the-task", "exec_command", { cmd: "touch made; echo sum-$((1 + 2))" }, "Done");

        const manager = await box.manager();
        const { success, sessionId } = await manager.trigger("a", undefined, { wait: true });
        expect([success, [...keys], box.exists("work/made")]).toEqual([true, ["Bearer made-up-key"], canWrite]);
        expect(JSON.stringify(model.requests())).toContain("sum-3");
        const resumed = await manager.trigger("a", undefined, { wait: true, resume: true });
        expect(resumed).toMatchObject({ success: true, sessionId });
      });
    });
  });
}
