// npm run fuzz:hcl -- [seconds] [seed]

import fc from 'fast-check';
import { anyInput, checkInput } from './target.ts';

const [seconds = 60, seed = Date.now() % 2 ** 31] = process.argv.slice(2).map(Number);
const result = fc.check(fc.property(anyInput, checkInput), {
  seed,
  numRuns: Number.MAX_SAFE_INTEGER,
  interruptAfterTimeLimit: seconds * 1000,
});
console.log(`${result.numRuns} inputs, from seed ${seed}`);
if (result.counterexample) {
  console.error(JSON.stringify(result.counterexample[0]), result.errorInstance);
  process.exitCode = 1;
}
