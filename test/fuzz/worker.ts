// Tries one seed after another for run.ts, and tells it what it finds in lines of JSON.

import { openSync, writeSync } from 'node:fs';
import { inspect } from 'node:util';
import { seededDice } from '../simulation/dice.ts';
import { TARGETS } from './targets.ts';

/** Above the three seconds that a template may take. */
const SLOW_CPU_SECONDS = 4;
const SHARED = [Object, Array, String, Function, Map].flatMap((each) => [each, each.prototype]);

const [name, firstSeed, seconds, inHandPath] = process.argv.slice(2);
const { generate, check } = await TARGETS[name]();
const inHand = openSync(inHandPath, 'r+');

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const sharedKeys = () => SHARED.reduce((sum, each) => sum + Reflect.ownKeys(each).length, 0);
const tell = (message: object) => new Promise((sent) => process.stdout.write(`${JSON.stringify(message)}\n`, sent));

async function findingIn(input): Promise<string | undefined> {
  const began = cpuSeconds();
  try {
    await check(input);
  } catch (error) {
    return error?.stack ?? inspect(error);
  }
  const took = cpuSeconds() - began;
  return took > SLOW_CPU_SECONDS ? `Slow: ${took.toFixed(1)} s of CPU time` : undefined;
}

let seed = Number(firstSeed);
do {
  const input = generate(seededDice(String(seed)));
  const written = JSON.stringify(input);
  writeSync(inHand, `${seed}\n${written}\n`, 0);
  const keys = sharedKeys();
  const finding = await findingIn(input);
  // No later input could be trusted, so this ends the process.
  if (sharedKeys() !== keys) throw new Error('A prototype is polluted');
  if (finding) await tell({ seed, input: written, finding });
  seed++;
} while (cpuSeconds() < seconds);
await tell({ cpuSeconds: cpuSeconds() });
