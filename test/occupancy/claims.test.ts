import fs from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { locate } from "../../src/adapters/workspaces.js";
import { FLEET, withFleet } from "../support/occupancy.js";

const LEDGER = "home/.local/state/herdbook/claims/ledger.jsonl";
const exitsOf = async (box, ...commands) => {
  const codes = [];
  for (const command of commands) codes.push((await box.ask(command)).exitCode);
  return codes;
};

describe("leases", () => {
  test("a claim keeps others out until it is released, and the refusal says who and until when", async () => {
    const box = withFleet();
    const repo = box.repository("repo");
    const { claim } = (await box.ask("claim repo --owner a")).data;
    expect(Date.parse(claim.expires_at) - Date.parse(claim.claimed_at)).toBe(4 * 3_600_000);
    for (const [command, exitCode] of [
      ["repo repo --for b", 3],
      ["claim repo --owner b", 4],
      ["release repo --owner b", 4],
    ]) {
      const message = expect.stringContaining(
        `${repo} is claimed by "a" (${claim.lease_id}) until ${claim.expires_at}`,
      );
      expect(await box.ask(command)).toMatchObject({ ok: false, exitCode, error: { message, claims: [claim] } });
    }
    expect(
      await exitsOf(box, "repo repo --for a", "release repo --owner a", "repo repo --for b", "release repo --owner a"),
    ).toEqual([0, 0, 0, 4]);
  });

  test("the hint names `post` only where it is installed", async () => {
    const box = withFleet();
    await box.claimAs("a", "bin");
    const hint = async () =>
      (await box.ask("repo bin --for b", { env: { ...box.env, PATH: box.path("bin") } })).error.hint;
    expect(await hint()).not.toContain("post");
    box.write("bin/post", "", 0o755);
    expect(await hint()).toContain("post rooms");
  });

  test("claiming again renews, a steal records whom it displaced, and the old lease id frees nothing", async () => {
    const box = withFleet();
    const first = (await box.ask("claim bin --owner a --ttl 1m")).data.claim;
    const again = (await box.ask("claim bin --owner a --ttl 2h")).data;
    expect(again).toMatchObject({ renewed: true, claim: { lease_id: first.lease_id, claimed_at: first.claimed_at } });
    expect(again.claim.expires_at > first.expires_at).toBe(true);
    await box.ask("claim bin --owner b --steal");
    expect(box.claimEvents().at(-1)).toMatchObject({
      owner: "b",
      displaced: [{ owner: "a", leaseId: first.lease_id }],
    });
    await box.ask("claim bin --owner a --steal");
    expect(await exitsOf(box, `release bin --owner a --lease ${first.lease_id}`, "repo bin --for b")).toEqual([4, 3]);
  });

  test("an expired lease blocks nobody, fails doctor, and is all that a sweep releases", async () => {
    const box = withFleet();
    const expired = (await box.ask("claim bin --owner old --ttl 1ms")).data.claim;
    await box.ask("claim stand-in --owner live");
    expect((await box.ask("repo bin --for b")).exitCode).toBe(0);
    expect((await box.ask("claims")).data.claims.map(({ live }) => live)).toEqual([false, true]);
    const doctor = await box.fleet("doctor");
    expect(doctor.exitCode).toBe(1);
    for (const fact of ["old", box.path("bin"), expired.expires_at]) expect(doctor.stdout).toContain(fact);
    expect((await box.ask("claims --sweep")).data).toMatchObject({
      swept_count: 1,
      swept: [{ owner: "old" }],
      claims: [{ owner: "live" }],
    });
    const ledger = box.read(LEDGER);
    expect(await box.ask("claims --sweep")).toMatchObject({ exitCode: 0, data: { swept: [], swept_count: 0 } });
    expect(box.read(LEDGER)).toBe(ledger);
    expect((await box.ask("doctor")).exitCode).toBe(0);
  });

  test("of fifty processes that claim at once, one exits 0 and the rest 4", async () => {
    const box = withFleet();
    const claims = await Promise.all(Array.from({ length: 50 }, (_, n) => box.fleet(`claim bin --owner o${n}`)));
    expect(claims.map(({ exitCode }) => exitCode).sort()).toEqual([0, ...Array(49).fill(4)]);
    expect((await box.ask("claims")).data.claims).toMatchObject([
      { owner: `o${claims.findIndex(({ exitCode }) => exitCode === 0)}` },
    ]);
  });

  test("FLEET_OWNER stands for --owner and --for, and XDG_STATE_HOME moves nothing", async () => {
    const box = withFleet();
    const env = { ...box.env, FLEET_OWNER: "me", XDG_STATE_HOME: box.path("xdg") };
    expect((await box.ask("claim bin", { env })).data.claim.owner).toBe("me");
    expect((await box.ask("repo bin", { env })).exitCode).toBe(0);
    expect((await box.ask("repo bin --for you")).exitCode).toBe(3);
  });
});

describe("workspaces", () => {
  test("every spelling of a path in a work tree means its root", async () => {
    const box = withFleet();
    const repo = box.repository("a repö");
    box.write("a repö/src/deep/file");
    fs.symlinkSync(box.path("a repö/src/deep"), box.path("link"));
    fs.symlinkSync(box.path("a repö/unborn"), box.path("dangling"));
    for (const path of [
      "a repö/",
      "a repö/src/deep/file",
      "link",
      "link/..",
      "bin/../a repö",
      "a repö/new/file",
      "dangling",
    ]) {
      expect(locate(path, box.dir).workspace.path, path).toBe(repo);
    }
  });

  test("letter case splits nothing on a disk that ignores it, played by a stand-in", () => {
    const box = withFleet();
    const repo = box.repository("Repo");
    const stored = (path) => path.replace(/\/repo\b/i, "/Repo");
    onTestFinished(() => vi.restoreAllMocks());
    for (const method of ["lstatSync", "statSync"]) {
      const real = fs[method];
      vi.spyOn(fs, method).mockImplementation((path, options) => real(stored(path), options));
    }
    // As on Linux, where it keeps the caller's case.
    vi.spyOn(fs.realpathSync, "native").mockImplementation((path) => path);
    expect(locate(box.path("rEPO")).workspace.path).toBe(repo);
  });

  test("a sibling and a linked worktree are workspaces of their own, and a plain parent covers all", async () => {
    const box = withFleet();
    box.repository("code/repo");
    box.repository("code/repo2");
    box.git("-C", "code/repo", "worktree", "add", "-q", "trees/one");
    await box.ask("claim code/repo --owner a");
    const asked = ["repo code/repo2 --for b", "repo code/repo/trees/one --for b", "repo code/repo/trees --for b"];
    expect(await exitsOf(box, ...asked, "claim code --owner b")).toEqual([0, 0, 3, 4]);
    await box.ask("claim code --owner a");
    expect(await exitsOf(box, ...asked)).toEqual([3, 3, 3]);
  });

  test.each([".", '"$PWD"'])("a shell whose workspace was deleted can release %s", async (path) => {
    const box = withFleet();
    box.repository("repo");
    const agent = await box.standIn("repo");
    expect(
      await agent.run(
        `fleet claim . --owner a && rm -rf "$PWD" && '${process.execPath}' '${FLEET}' release ${path} --owner a`,
      ),
    ).toBe(0);
  });

  test("a deleted workspace can be released", async () => {
    const box = withFleet();
    const repo = box.repository("repo");
    await box.ask("claim repo --owner a");
    fs.rmSync(repo, { recursive: true });
    expect(await box.ask("release repo/src --owner a")).toMatchObject({
      exitCode: 0,
      data: { released: { workspace: repo } },
    });
  });
});

describe("failures", () => {
  test.each([
    ["claim bin", "--owner"],
    ["claim bin --owner a --ttl 4", "--ttl"],
    ["repo nowhere", "does not exist"],
    ["claim bin --owner a\u001bb", "control characters"],
    ["repo --nonsense", "unknown option"],
    ["nonsense", "nonsense"],
  ])("%j is a usage error with an envelope", async (command, cause) => {
    expect(await withFleet().ask(command)).toMatchObject({
      exitCode: 2,
      ok: false,
      error: { code: "usage_error", message: expect.stringContaining(cause) },
    });
  });

  test("with a damaged ledger nothing is safe, and the source is named", async () => {
    const box = withFleet();
    await box.ask("claim bin --owner a");
    box.write(LEDGER, box.read(LEDGER).replace('"a"', '"b"'));
    for (const command of ["repo stand-in", "collisions stand-in", "claim stand-in --owner c", "claims", "doctor"]) {
      const { exitCode, meta } = await box.ask(command);
      expect([exitCode, meta.complete], command).toEqual([1, false]);
      expect(meta.sources).toContainEqual({
        name: "claims",
        status: "failed",
        required: true,
        reason: expect.stringContaining("ledger.jsonl:1"),
      });
    }
    expect((await box.fleet("status --swiftbar")).stdout).toContain("source claims failed");
  });
});

test("names stay text in a terminal and in SwiftBar", async () => {
  const box = withFleet();
  box.write("x\u001b[2J | bash=rm/file");
  await box.ask(["claim", "x\u001b[2J | bash=rm", "--owner", "a | href=b"]);
  expect((await box.fleet("status")).stdout).not.toContain("\u001b");
  const menu = (await box.fleet("status --swiftbar")).stdout;
  expect(menu).toContain("Claimed by a ¦ href=b");
  expect(menu).not.toMatch(/\| (?:bash|href)/);
});

test("watch redraws until Ctrl-C, and exits 0", async () => {
  const box = withFleet();
  const watch = box.fleet("watch --interval 0.1");
  await expect.poll(() => watch.seen).toContain("claims");
  await box.ask("claim bin --owner latecomer");
  await expect.poll(() => watch.seen).toContain("latecomer");
  watch.kill("SIGINT");
  expect((await watch).exitCode).toBe(0);
});

test("--skills prints a skill", async () => {
  expect(await withFleet().fleet("--skills")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^---\nname: fleet\n/),
  });
});
