// Measures nomadish alone, at ten times the size of bench/versus. See docs/performance.md.
// npm run bench:scale -- [CASE...] [--size SHARE]

import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { figure } from '../versus/report.ts';
import type { Case, Finding } from './case.ts';
import { churn } from './churn.ts';
import { history } from './history.ts';
import { readers } from './readers.ts';
import { tasks } from './tasks.ts';

const CASES: Readonly<Record<string, Case>> = { tasks, history, readers, churn };

function readChoices(): { names: string[]; size: number } {
  const options = { size: { type: 'string', default: '1' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const known = Object.keys(CASES);
  const unknown = positionals.find((name) => !known.includes(name));
  if (unknown) throw new Error(`"${unknown}" is no case. There are: ${known.join(', ')}.`);
  if (!(Number(values.size) > 0)) throw new Error('--size takes a share of the full size, such as 0.1.');
  return { names: positionals.length > 0 ? positionals : known, size: Number(values.size) };
}

const holds = ({ value, atMost = Infinity }: Finding): boolean => value <= atMost;

function row(finding: Finding): string {
  const { what, value, unit, atMost } = finding;
  const amount = (number: number): string => `${figure(number)} ${unit}`.trim();
  const bound = atMost === undefined ? '' : `${amount(atMost)}: ${holds(finding) ? 'holds' : 'MISSED'}`;
  return `| ${what} | ${amount(value)} | ${bound} |`;
}

try {
  const { names, size } = readChoices();
  console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}, at size ${size}.`);
  for (const name of names) {
    console.log(`\n| ${name}, at load ${loadavg()[0]?.toFixed(1)} | Measured | At most |\n| --- | --- | --- |`);
    for await (const finding of CASES[name]((fullCount) => Math.ceil(fullCount * size))) {
      console.log(row(finding));
      if (!holds(finding)) process.exitCode = 1;
    }
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
