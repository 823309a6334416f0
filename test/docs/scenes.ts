import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT } from "../support/sandbox.js";

const repository = (terminal, ...paths) => terminal.run(paths.map((path) => `git init -q ${path}`).join(" && "));
const withFixtures = (box) => symlinkSync(join(ROOT, "fixtures"), box.path("fixtures"));
const standIn = (box, name) => box.write(`bin/${name}`, "#!/bin/sh\n", 0o755);

/** The names of the keys, at every depth, with the types of their values. */
const outlineOf = (value) =>
  value && typeof value === "object"
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, outlineOf(inner)]))
    : typeof value;

/**
 * What a page takes for granted. Each sets that up, and may give:
 * - `adapt` and `adaptConfig`, which swap a fixed port for a free one, or bring about what a command needs;
 * - `runners` for blocks of its own kinds, and `printed` for its TypeScript.
 */
export const SCENES = {
  async "README.md"({ terminal, box, model }) {
    model.says("", "Nothing worries me.");
    box.write("home/.claude/settings.json", {});
    await repository(terminal, "~/code/shop", "~/Work/site");
  },

  async "docs/getting-started.md"({ terminal, box, model }) {
    // Its nine o'clock schedule must not come due meanwhile.
    if (new Date().getUTCHours() === 8) await terminal.run("export TZ=Asia/Tokyo");
    const review = { file_path: box.path("home/code/shop/REVIEW.md"), content: "The discount may be over 1." };
    model.calls("Read cart.py", "Write", review, "I wrote REVIEW.md.");
  },

  "docs/audit.md": ({ box }) => withFixtures(box),

  async "docs/cluster.md"({ terminal, box }) {
    await terminal.run("PATH=$PATH:/usr/sbin; export NATS_TOKEN=made-up");
    const certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=hub.example.com";
    await terminal.run(`openssl ${certificate} -out hub.pem -keyout hub-key.pem && cp hub.pem ca.pem`);
    return {
      adapt(command, lastServer) {
        const [address] = /(?<=client connections on )\S+/.exec(lastServer) ?? [];
        if (address) box.write("herdctl.yaml", box.read("herdctl.yaml").replace("127.0.0.1:4222", address));
        return command.replace(/^nats-server .*/, "$& --port -1");
      },
      runners: {
        async conf(code) {
          box.write("nats.conf", code);
          expect((await terminal.run("nats-server --config nats.conf -t")).output).toContain("is valid");
        },
      },
    };
  },

  "docs/config.md"({ box }) {
    box.write("agents/reviewer.yaml", { name: "reviewer" });
    box.write("billing/herdctl.yaml", { agents: [{ name: "auditor" }] });
  },

  "docs/containers.md": ({ box }) => box.write(".env", "GITHUB_TOKEN=made-up"),

  "docs/dashboard.md"({ box }) {
    withFixtures(box);
    box.write("herdctl.yaml", { agents: [] });
    return { adapt: (command) => `${command} ${command.includes("--web") ? "--web-port" : "--port"} 0` };
  },

  async "docs/dispatch.md"({ terminal, box }) {
    await repository(terminal, "~/Work/site");
    box.write("home/Work/projects.yaml", readFileSync(join(ROOT, "examples/dispatch/projects.yaml")));
    return {
      // Only an agent in Herdr leaves a hop uncertain. The parser alone takes these, and then the fixture refuses them.
      adapt: (command) =>
        command.includes(" event reconcile")
          ? `${command} --fixture '${ROOT}/fixtures/uncertain-hop' 2>&1 | grep 'so it cannot run on a fixture'`
          : command,
    };
  },

  async "docs/fleet.md"({ terminal, box, model }) {
    model.says("", "Hello.");
    box.write("home/.claude/settings.json", {});
    await repository(terminal, "shop");
    await terminal.run("cd shop");
  },

  "docs/hooks.md": ({ box }) => ({
    runners: {
      async json(code) {
        const hooks = { on_error: [{ type: "shell", command: "cat > payload.json" }] };
        const schedules = { night: { interval: "1d" } };
        box.write("herdctl.yaml", {
          agents: [{ name: "fixer", command: ["sh", "-c", "echo {} > metadata.json; false"], hooks, schedules }],
        });
        await box.cli("trigger fixer/night");
        expect(outlineOf(JSON.parse(code))).toEqual(outlineOf(JSON.parse(box.read("payload.json"))));
      },
    },
  }),

  async "docs/library.md"({ box }) {
    await box.cli("init");
    return { printed: /Hello from / };
  },

  async "docs/registry.md"({ terminal, box }) {
    await repository(terminal, "~/Work/repos/site");
    for (const folder of ["home/Work", "home/Work/repos/site"])
      for (const name of ["AGENTS.md", "README.md"]) box.write(`${folder}/${name}`, "Rules");
  },

  "docs/reliability.md": () => ({
    runners: {
      "": (code) => {
        const template = /`(\$\{broken\} failed at step .*)`;/.exec(
          readFileSync(join(ROOT, "test/simulation/scenario.ts"), "utf8"),
        )[1];
        expect(code).toMatch(new RegExp(`^${template.replace(/\$\{\w+\}/g, ".+")}\n$`));
      },
    },
  }),

  async "docs/service.md"({ box }) {
    for (const name of ["systemctl", "launchctl"]) standIn(box, name);
    await box.cli("init");
  },

  async "docs/state.md"({ box }) {
    await box.cli("init");
    await box.cli("trigger hello");
  },

  async "docs/sessions.md"({ box, model }) {
    model.says("What changed today?", "The cart.");
    await box.cli("init");
    return { printed: /^The cart\.\n$/ };
  },

  async "docs/switching.md"({ box }) {
    standIn(box, "herdctl");
    await box.cli("init");
  },

  async "docs/webhooks.md"({ terminal, box, model }) {
    model.says("", "It looks right.");
    await repository(terminal, "~/code/shop");
    await terminal.run("export HERDBOOK_WEBHOOK_SECRET=made-up-secret-for-the-docs");
    return {
      adaptConfig: (code) => code.replace("enabled: true", "$&\n  port: 0"),
      async adapt(command) {
        if (!command.startsWith("curl")) return command;
        await terminal.serve("herdbook start", /Started/);
        const { url } = await box.event("webhooks.opened");
        return command.replace(":8081", `:${new URL(url).port}`);
      },
      runners: {
        async text(code) {
          await box.event("job.ended");
          expect(JSON.stringify(model.requests())).toContain(JSON.stringify(code.trimEnd()).slice(1, -1));
        },
      },
    };
  },
};
