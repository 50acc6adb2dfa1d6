import { expect, test } from 'vitest';
import { describeOutcome, simulate } from './simulate.ts';

/** Each takes a third of a second. `.ci/run` plays the next ones, in a bundle that runs them faster. */
const SEEDS = Array.from({ length: 40 }, (_, seed) => seed);

test.each(SEEDS)('seed %d breaks no invariant', async (seed) => {
  const outcome = await simulate(seed);
  if (outcome.violation) expect.fail(describeOutcome(outcome));
});

test('a failed rollout does not spread when a neighbour leaves and an update in place becomes possible', async () => {
  expect((await simulate(12149)).violation).toBeUndefined();
});

test('a seed replays exactly, and another differs', async () => {
  const { transcript } = await simulate(1);
  expect((await simulate(1)).transcript).toEqual(transcript);
  expect((await simulate(2)).transcript).not.toEqual(transcript);
});
