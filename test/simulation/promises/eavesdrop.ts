import { Ledger } from "../../../src/store/ledger.js";
import type { Oracle } from "./oracle.js";

let oracle: Oracle;

/** From now on, this oracle hears every answer that a ledger gives to a living process. */
export function eavesdropFor(listener) {
  oracle = listener;
}

const { read, commit } = Ledger.prototype;

Ledger.prototype.read = function () {
  const knownSeq = oracle.replayFor(this)?.entries.length;
  const state = read.call(this);
  const replay = oracle.replayFor(this);
  if (replay) oracle.truth.onStateSeen(replay, this, state, knownSeq);
  return state;
};

Ledger.prototype.commit = async function (decide) {
  const knownSeq = oracle.replayFor(this)?.entries.length;
  let decidedOn = this.head;
  const answer = await commit.call(this, (state, now) => {
    decidedOn = this.head;
    oracle.truth.onStateSeen(oracle.replayFor(this), this, state, knownSeq);
    return decide(state, now);
  });
  const replay = oracle.replayFor(this);
  if (replay) oracle.acknowledged.onAnswer(replay, answer, decidedOn);
  return answer;
};
