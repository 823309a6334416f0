import { once } from "node:events";
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { afterAll, beforeAll, beforeEach, onTestFinished, vi } from "vitest";
import { findProgram } from "../../src/adapters/processes/find-program.js";
import { findClaude } from "../../src/runtimes/claude/binary.js";
import { ROOT } from "./sandbox.js";

// A real engine runs in network, pid and mount namespaces of its own, with its data in a scratch folder.
// It can reach nothing but a test's mock, and all that it started ends with the namespaces.

export const IMAGE = "localhost/herdbook-test";
const CLAUDE = findClaude("sdk", {});
const CODEX_VENDOR = join(ROOT, `node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`);

/** The volume that gives the image an agent's program. */
export function programVolume(name) {
  const path = name === "claude" ? CLAUDE : join(CODEX_VENDOR, readdirSync(CODEX_VENDOR)[0], "bin/codex");
  return `${path}:/usr/local/bin/${name}:ro`;
}

const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
const UNSHARE = ["--net", "--pid", "--mount", "--fork", "--mount-proc", "--kill-child"];
const PRIVATE_FOLDERS = "/run /opt /etc/docker /var/lib/containers /etc/cni";

const found = (program) => findProgram(program, PATH);

/** Whether this machine has the engine and lets a test make namespaces for it. */
export function canRun(name) {
  const programs = [name, name === "docker" ? "dockerd" : "catatonit", "runc", "busybox", "git", "ip", "unshare"];
  return programs.every(found) && !execaSync(found("unshare"), [...UNSHARE, "true"], { reject: false }).failed;
}

/** Starts `docker` or `podman` for the tests of one `describe`. Its `bin` has the command, and no other engine's. */
export function realEngine(name) {
  let [scratch, namespaces, daemon, fault] = [];
  const enter = (kinds) => kinds.map((kind) => `--${kind}=/proc/${namespaces.pid}/ns/${kind}`);
  const inside = () => [
    ...enter(["net"]),
    `--mount=/proc/${namespaces.pid}/ns/mnt`,
    `--pid=/proc/${namespaces.pid}/ns/pid_for_children`,
  ];

  const engine = {
    bin: "",
    env: {},
    run: (...words) => execa(join(engine.bin, name), words, { env: engine.env }),

    /** Makes a server on this machine's loopback answer at the same address in the engine's network. */
    async admit(url) {
      const port = Number(new URL(url).port);
      const listen = `const server = net.createServer().listen(${port}, "127.0.0.1", () => process.send(0, server, process.exit))`;
      const child = execa(found("nsenter"), [...enter(["net"]), process.execPath, "-e", listen], { ipc: true });
      const [, server] = await once(child.nodeChildProcess, "message");
      server.on("connection", (socket) => {
        const mock = connect(port, "127.0.0.1");
        for (const end of [socket, mock]) end.on("error", () => {});
        socket.pipe(mock).pipe(socket);
      });
      onTestFinished(() => void server.close());
    },
  };

  beforeAll(async () => {
    scratch = realpathSync(mkdtempSync(join(tmpdir(), "engine-")));
    const prepare = `ip link set lo up; for folder in ${PRIVATE_FOLDERS}; do [ ! -d $folder ] || mount -t tmpfs tmpfs $folder; done`;
    // As the first process, the shell reaps orphans. It ends when this process does, since its input closes.
    namespaces = execa(found("unshare"), [...UNSHARE, "sh", "-ec", `${prepare}; echo ready; cat`], {
      env: { PATH },
      reject: false,
    });
    await once(namespaces.stdout, "data");

    engine.bin = join(scratch, "bin");
    mkdirSync(engine.bin);
    for (const program of ["sh", "cat", "git", "env"]) symlinkSync(found(program), join(engine.bin, program));
    if (name === "docker") {
      engine.env = { DOCKER_HOST: `unix://${scratch}/docker.sock` };
      symlinkSync(found("docker"), join(engine.bin, "docker"));
      const places = [`--data-root=${scratch}/data`, "--exec-root=/run/docker", `--host=${engine.env.DOCKER_HOST}`];
      const settings = ["--storage-driver=vfs", "--iptables=false", "--ip-forward=false"];
      daemon = execa(found("nsenter"), [...inside(), "dockerd", ...places, ...settings], {
        env: { PATH },
        reject: false,
      });
    } else {
      engine.env = { CONTAINERS_CONF: `${scratch}/podman.conf`, CONTAINERS_STORAGE_CONF: `${scratch}/storage.conf` };
      writeFileSync(engine.env.CONTAINERS_CONF, PODMAN_SETTINGS);
      writeFileSync(
        engine.env.CONTAINERS_STORAGE_CONF,
        `[storage]\ndriver = "vfs"\ngraphroot = "${scratch}/data"\nrunroot = "/run/storage"\n`,
      );
      // Podman has no daemon, so each command enters the namespaces. A shell waits for it, since `nsenter` would die
      // of the SIGTERM that is meant for Podman, and would stop itself when Podman is paused.
      const waiter = `trap "" TERM; env --default-signal podman "$@"; exit $?`;
      const script = `#!/bin/sh\nPATH='${PATH}'\nexec nsenter --no-fork ${inside().join(" ")} sh -c '${waiter}' sh "$@"\n`;
      writeFileSync(join(engine.bin, "podman"), script, { mode: 0o755 });
    }
    const archive = await imageArchive(scratch);
    try {
      await vi.waitFor(() => engine.run("info"), { timeout: 50_000, interval: 100 });
      await engine.run("import", archive, IMAGE);
      await engine.run("run", "--rm", "--network=none", "--memory=64m", IMAGE, "true");
    } catch (error) {
      fault = `${name} cannot run a container on this machine: ${error.stderr ?? error.message}`;
    }
  }, 120_000);
  beforeEach(({ skip }) => skip(fault !== undefined, fault));

  afterAll(async () => {
    namespaces?.stdin.end();
    await Promise.all([namespaces, daemon]);
    rmSync(scratch, { recursive: true, force: true });
  });
  return engine;
}

const PODMAN_SETTINGS = `[containers]
log_driver = "k8s-file"
default_ulimits = []
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
lock_type = "file"
`;

/** BusyBox, git and the libraries of `claude`. The agents' programs are mounted, since each container copies its image. */
async function imageArchive(scratch) {
  const root = join(scratch, "image");
  const copy = (path, to = path) => cpSync(realpathSync(path), join(root, to));
  for (const folder of ["etc", "tmp", "home/claude"]) mkdirSync(join(root, folder), { recursive: true });
  for (const folder of ["tmp", "home/claude"]) chmodSync(join(root, folder), 0o1777);
  writeFileSync(join(root, "etc/passwd"), "root:x:0:0::/home/claude:/bin/sh\n");
  writeFileSync(join(root, "etc/gitconfig"), "[user]\nname = Job\nemail = job@example.com\n");
  copy(found("busybox"), "bin/busybox");
  copy(found("git"), "usr/bin/git");
  copy(found("bash"), "usr/bin/bash");
  for (const applet of await execa(found("busybox"), ["--list"], { lines: true }).then(({ stdout }) => stdout))
    if (applet !== "busybox") symlinkSync("busybox", join(root, "bin", applet));
  const { stdout } = await execa(found("ldd"), [found("busybox"), found("git"), found("bash"), CLAUDE], {
    reject: false,
  });
  for (const [library] of stdout.matchAll(/\/\S+(?= \(0x)/g)) copy(library);
  await execa("tar", ["-C", root, "-cf", join(scratch, "image.tar"), "."]);
  return join(scratch, "image.tar");
}
