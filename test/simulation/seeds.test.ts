import { expect, test } from 'vitest';
import { describeOutcome, simulate } from './simulate.ts';

const [BATCHES, SEEDS_IN_BATCH] = [10, 20];

const replayed = process.env.SIMULATION_SEED;
const batches = replayed
  ? [[Number(replayed), Number(replayed)]]
  : Array.from({ length: BATCHES }, (_, at) => [at * SEEDS_IN_BATCH, (at + 1) * SEEDS_IN_BATCH - 1]);

test.each(batches)('seeds %d to %d break no invariant', async (first, last) => {
  for (let seed = first; seed <= last; seed++) {
    const outcome = await simulate(seed);
    if (outcome.violation) expect.fail(describeOutcome(outcome));
  }
});

test('a failed rollout does not spread when a neighbour leaves and an update in place becomes possible', async () => {
  expect((await simulate(12149)).violation).toBeUndefined();
});

test('a seed replays exactly, and another differs', async () => {
  const { transcript } = await simulate(1);
  expect((await simulate(1)).transcript).toEqual(transcript);
  expect((await simulate(2)).transcript).not.toEqual(transcript);
});
