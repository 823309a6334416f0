#!/usr/bin/env node
// Stands in for Docker's client. As with the real one, a container is no child of the client: it gets the client's SIGTERM,
// outlives its SIGKILL, and keeps its log and its status until it is removed.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");

const root = join(dirname(process.argv[1]), "engine");
const words = process.argv.slice(2);
const values = (flag) => words.flatMap((word) => (word.startsWith(`--${flag}=`) ? word.slice(flag.length + 3) : []));
const folder = join(root, values("name")[0] ?? words.at(-1));
const read = (name) => (fs.existsSync(join(folder, name)) ? fs.readFileSync(join(folder, name), "utf8") : "");
const fail = (status, message) => {
  fs.writeSync(2, `${message}\n`);
  process.exit(status);
};
const signal = (name) => read("status") || process.kill(-Number(read("pid")), name);

function run() {
  const [image, ...argv] = words.slice(words.findIndex((word, index) => index > 0 && !word.startsWith("--")));
  if (image === "missing") fail(125, "Unable to find image 'missing:latest' locally");
  fs.mkdirSync(folder);
  fs.writeFileSync(values("cidfile")[0], basename(folder));
  const lines = fs.readFileSync(values("env-file")[0], "utf8").split("\n").filter(Boolean);
  const env = Object.fromEntries([
    ...lines.map((line) => line.split(/=(.*)/, 2)),
    ...values("env").map((name) => [name, process.env[name]]),
  ]);
  fs.writeFileSync(join(root, "last.json"), JSON.stringify({ words, env }));
  const mounts = values("mount").map((mount) => Object.fromEntries(mount.split(",").map((field) => field.split("="))));
  // Its home is a folder of links, and Claude Code names a project after its real directory.
  const cwd = mounts.find(({ target }) => target === "/workspace").source;
  for (const { source, target } of mounts.filter((mount) => mount.target.startsWith("/home/"))) {
    const link = join(
      folder,
      dirname(target),
      basename(target).replace("-workspace", cwd.replace(/[^A-Za-z0-9]/g, "-")),
    );
    fs.mkdirSync(dirname(link), { recursive: true });
    fs.symlinkSync(source, link);
  }
  // A job's id in the environment would let herdbook find these processes, as it cannot those of an engine.
  const inside = {
    ...env,
    PATH: process.env.PATH,
    HOME: join(folder, env.HOME ?? ""),
    HERDBOOK_JOB_ID: basename(folder),
  };
  const keeper = 'f=$1; shift; trap : TERM; "$@" >"$f/stdout" 2>"$f/stderr"; echo $? >"$f/status"';
  const container = spawn("sh", ["-c", keeper, "sh", folder, ...argv], {
    cwd,
    env: inside,
    detached: true,
    stdio: [0, "ignore", "ignore"],
  });
  fs.writeFileSync(join(folder, "pid"), String(container.pid));
  process.on("SIGTERM", () => signal("SIGTERM"));
  const sent = [0, 0];
  setInterval(() => {
    if (fs.existsSync(join(root, "down"))) fail(125, "error waiting for container: unexpected EOF");
    const status = read("status");
    for (const [index, name] of ["stdout", "stderr"].entries()) {
      const log = read(name);
      fs.writeSync(index + 1, log.slice(sent[index]));
      sent[index] = log.length;
    }
    if (status) process.exit(Number(status));
  }, 10);
}

function kill(name) {
  signal(name);
  if (name === "SIGKILL" && !read("status")) fs.writeFileSync(join(folder, "status"), "137");
}

fs.mkdirSync(root, { recursive: true });
if (fs.existsSync(join(root, "down"))) fail(1, "Cannot connect to the Docker daemon. Is the docker daemon running?");
if (words[0] === "run") run();
else if (!fs.existsSync(folder)) fail(1, `Error response from daemon: No such container: ${words.at(-1)}`);
else if (words[0] === "container") console.log(read("status") ? `exited ${read("status").trim()}` : "running 0");
else if (words[0] === "kill") kill(`SIG${values("signal")[0]}`);
else if (words[0] === "logs")
  for (const [index, name] of ["stdout", "stderr"].entries()) fs.writeSync(index + 1, read(name));
else if (words[0] === "rm") {
  kill("SIGKILL");
  fs.rmSync(folder, { recursive: true });
}
