/** What a program does, by the seed: how long it takes, what it prints and spends, and how it exits. */
export function behaviourOf({ argv, env }, random) {
  const behaviour = {
    ms: random.below(random.pick([20, 300, 300, 3000])),
    exitCode: random.pick([0, 0, 0, 1, 7, 7]),
    heedsTerm: random.chance(0.7),
    isNotification: argv.includes("notification"),
  };
  if (argv[0].endsWith("claude")) return { ...behaviour, ...asClaude(argv, behaviour.exitCode, random) };
  // Only a worker's output has anywhere to go.
  const isRemote = argv[0] === "work" && env.HERDBOOK_AGENT === "traveller";
  return isRemote ? { ...behaviour, firstWords: "Starting.\n", lastWords: "Finished.\n" } : behaviour;
}

/** It keeps to its allowance. It has spent the money even if it is killed before it can say so. */
function asClaude(argv, exitCode, random) {
  const capUsd = Number(/--max-budget-usd=(\S+)/.exec(argv.join(" "))[1]);
  const costUsd = capUsd * random.pick([0.25, 1, 1]);
  const result = { type: "result", subtype: "success", is_error: exitCode !== 0, total_cost_usd: costUsd };
  return { costUsd, lastWords: `${JSON.stringify(result)}\n` };
}
