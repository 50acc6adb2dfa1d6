// npm run fuzz -- TARGET [MINUTES] [SEED]
// The inputs are tried in another process, so that one that hangs or takes all memory is a finding like any other.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { buildSync } from 'esbuild';

const TARGETS = ['hcl', 'template', 'filter', 'api'];
const HEAP_MB = 512;
/** Buffers and SQLite are outside the heap. */
const RESIDENT_MB = 1024;
const HANG_CPU_SECONDS = 15;
const GLANCE_MS = 250;
const LONGEST_SHOWN = 3000;
/** Node's exit code when a top-level `await` can never end. */
const UNSETTLED = 13;

const [target, minutes = '1', firstSeed = String(Date.now() % 1e9)] = process.argv.slice(2);
if (!TARGETS.includes(target) || !(Number(minutes) >= 0) || !/^\d+$/.test(firstSeed)) {
  console.error(`Usage: npm run fuzz -- ${TARGETS.join('|')} [MINUTES] [SEED]`);
  process.exit(2);
}

const [worker] = buildSync({
  entryPoints: ['test/fuzz/worker.ts'],
  bundle: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
  write: false,
  banner: { js: "const require = (await import('node:module')).createRequire(`${process.cwd()}/`);" },
}).outputFiles;
const folder = mkdtempSync(join(tmpdir(), 'nomadish-fuzz-'));
const inHand = join(folder, 'in-hand');
const seedsByKind = new Map<string, number[]>();
let isInterrupted = false;
process.on('SIGINT', () => (isInterrupted = true));

/** Tells only the first of each kind in full. */
function report(seed: number, input: string, finding: string) {
  const kind = finding.split('\n')[0].replace(/"[^"]*"|'[^']*'|\d+/g, '_');
  const seeds = [...(seedsByKind.get(kind) ?? []), seed];
  seedsByKind.set(kind, seeds);
  if (seeds.length > 1) return console.log(`Likewise, seed ${seed}: ${finding.split('\n')[0].slice(0, 100)}`);
  const file = join(folder, `${seed}.json`);
  writeFileSync(file, input);
  console.log(`\n${finding.slice(0, LONGEST_SHOWN)}\nInput (${file}): ${input.slice(0, LONGEST_SHOWN)}`);
  console.log(`Again: npm run fuzz -- ${target} 0 ${seed}`);
}

/** The worker overwrites the file in place, so the end of a longer input may follow. */
function readInHand() {
  const [seed, input = ''] = readFileSync(inHand, 'utf8').split('\n');
  return { seed: Number(seed), input };
}

/** Only the start is read, since this is asked often and an input may be long. */
function seedInHand() {
  const [file, start] = [openSync(inHand, 'r'), Buffer.alloc(20)];
  readSync(file, start);
  closeSync(file);
  return Number.parseInt(String(start), 10) || 0;
}

function usageOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number);
  return { cpuSeconds: (fields[11] + fields[12]) / 100, residentMb: fields[21] / 256 };
}

/** Runs one worker until it has used its time, or an input ends it. */
async function shift(seed: number, seconds: number) {
  writeFileSync(inHand, '');
  const flags = [`--max-old-space-size=${HEAP_MB}`, '--input-type=module'];
  const child = spawn(process.execPath, [...flags, '-', target, `${seed}`, `${seconds}`, inHand]);
  child.stdin.end(worker.text);
  let [cpuSeconds, verdict, since] = [0, '', { seed, cpuSeconds: 0 }];
  createInterface(child.stdout).on('line', (line) => {
    const message = JSON.parse(line);
    if (message.finding) report(message.seed, message.input, message.finding);
    else cpuSeconds = message.cpuSeconds;
  });
  const watch = setInterval(() => {
    const [usage, seed] = [usageOf(child.pid), seedInHand()];
    cpuSeconds = usage.cpuSeconds;
    if (seed !== since.seed) since = { seed, cpuSeconds };
    if (cpuSeconds - since.cpuSeconds > HANG_CPU_SECONDS) verdict = `Hangs: over ${HANG_CPU_SECONDS} s of CPU time`;
    if (usage.residentMb > RESIDENT_MB) verdict = `Out of memory: over ${RESIDENT_MB} MB resident`;
    if (verdict || isInterrupted) child.kill('SIGKILL');
  }, GLANCE_MS);
  child.once('exit', () => clearInterval(watch));
  const [errors, [code, signal]] = await Promise.all([text(child.stderr), once(child, 'close')]);

  const last = readInHand();
  if (!last.input) throw new Error(`The worker did not start: ${errors}`);
  if (isInterrupted) return { nextSeed: last.seed, cpuSeconds };
  if (errors.includes('heap out of memory')) verdict = `Out of memory: over ${HEAP_MB} MB of heap`;
  const cause = code === UNSETTLED ? 'it waits for ever' : (/^\w*Error.*/m.exec(errors)?.[0] ?? signal ?? code);
  if (code !== 0) report(last.seed, last.input, verdict || `Ends the process: ${cause}\n${errors}`);
  return { nextSeed: last.seed + 1, cpuSeconds };
}

let [seed, secondsLeft] = [Number(firstSeed), minutes * 60];
do {
  const { nextSeed, cpuSeconds } = await shift(seed, secondsLeft);
  [seed, secondsLeft] = [nextSeed, secondsLeft - cpuSeconds];
} while (secondsLeft > 0 && !isInterrupted);

const used = (minutes - secondsLeft / 60).toFixed(1);
console.log(`\n${target}: ${seed - firstSeed} inputs from seed ${firstSeed}, in ${used} minutes of CPU time`);
console.log(`The next seed is ${seed}`);
for (const [kind, { length }] of seedsByKind) console.log(`${length} × ${kind}`);
if (seedsByKind.size > 0) process.exitCode = 1;
else rmSync(folder, { recursive: true });
