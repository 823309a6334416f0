import { isSameJson } from "./breach.js";

/** Promise 4: any past state can be rebuilt from the ledgers alone. Each check tries one moment and one old key. */
export function checkPast(copy, replay, random, insist) {
  const { entries, kind, path } = replay;
  const ledger = copy.newReader();
  const isPresentRight = isSameJson(replay.save(ledger.read()), replay.savedAt(entries.length));
  insist(isPresentRight, () => `a fresh read of ${path} differs from a replay`);

  const { commit } = random.pick(entries);
  const [event] = commit.events;
  const key = kind.keysOf(event).find((own) => /^(?:job|event|lease):/.test(own)) ?? `type:${event.type}`;
  const isFound = [...ledger.find(key)].some((found) => found.commit.id === commit.id);
  insist(isFound, () => `commit ${commit.seq} of ${path} is not found under ${key}`);

  const timeMs = Date.parse(commit.at) + random.between(-1, 1);
  const moment = random.chance(0.5) ? { seq: commit.seq } : { timeMs };
  const seq = moment.seq ?? entries.findLastIndex((entry) => Date.parse(entry.commit.at) <= timeMs) + 1;
  ledger.rewind(moment);
  const isPastRight = ledger.head.seq === seq && isSameJson(replay.save(ledger.read()), replay.savedAt(seq));
  insist(isPastRight, () => `${path} rewound to ${JSON.stringify(moment)} differs from a replay to ${seq}`);
}
