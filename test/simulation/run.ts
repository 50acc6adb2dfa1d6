// `npm run simulate -- FROM COUNT` plays many seeds and names those that fail. SIMULATION_SEED tells one in full.

import { describeOutcome, headline, simulate } from './simulate.ts';

const replayed = process.env.SIMULATION_SEED;
const [from = 0, count = 1000] = (replayed ? [replayed, 1] : process.argv.slice(2)).map(Number);
if (!Number.isInteger(from) || !Number.isInteger(count) || count < 1) {
  console.error('Give whole numbers: npm run simulate -- FROM COUNT, or SIMULATION_SEED=N npm run simulate');
  process.exit(2);
}

let failures = 0;
for (let played = 1; played <= count; played++) {
  const outcome = await simulate(from + played - 1);
  if (outcome.violation) failures++;
  if (replayed) console.log(describeOutcome(outcome));
  else if (outcome.violation) console.log(headline(outcome));
  if (!replayed && (played % 1000 === 0 || played === count)) console.log(`${played} seeds played, ${failures} failed`);
}
process.exitCode = failures > 0 ? 1 : 0;
