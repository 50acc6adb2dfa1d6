// Measures nomadish and Nomad side by side. See docs/performance.md.
// npm run bench -- [ROW...] [CONTESTANT...] [--rounds N]

import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { messageOf } from '../../src/base/errors.ts';
import { findNomad } from '../../test/interop/support/nomad-program.ts';
import { CONTESTANTS, type Contestant } from './contestants.ts';
import { figure, report, type Sample } from './report.ts';
import { Round } from './round.ts';
import { ROWS, type Row } from './rows.ts';

interface Choices {
  readonly rows: readonly Row[];
  readonly contestants: readonly Contestant[];
  readonly rounds: number;
}

function readChoices(): Choices {
  const options = { rounds: { type: 'string', default: '3' } } as const;
  const { values, positionals: names } = parseArgs({ options, allowPositionals: true });
  const everyone = Object.keys(CONTESTANTS) as Contestant[];
  const known = [...ROWS.map(({ name }) => name), ...everyone];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`"${unknown}" is no row or contestant. There are: ${known.join(', ')}.`);
  if (!/^[1-9]\d*$/.test(values.rounds)) throw new Error('--rounds takes a whole number, from 1.');

  const namedOrAll = <Item>(items: readonly Item[], nameOf: (item: Item) => string): readonly Item[] => {
    const named = items.filter((item) => names.includes(nameOf(item)));
    return named.length > 0 ? named : items;
  };
  const contestants = namedOrAll(everyone, String);
  if (contestants.some((contestant) => contestant !== 'nomadish')) findNomad();
  return { rows: namedOrAll(ROWS, ({ name }) => name), contestants, rounds: Number(values.rounds) };
}

async function compare({ rows, contestants, rounds }: Choices): Promise<void> {
  const machine = `Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}`;
  console.log(`${machine}, load ${loadavg()[0]?.toFixed(1)}. Medians of ${rounds} rounds.\n`);
  // The first agent of a build compiles it, and keeps the code for the others.
  if (contestants.includes('nomadish')) await Round.on(CONTESTANTS.nomadish(), warmUp);

  const samples: Sample[] = [];
  // Contestants take turns, so that a change in the machine's load falls on all of them.
  for (let turn = 1; turn <= rounds; turn++) {
    for (const contestant of contestants) {
      await Round.on(CONTESTANTS[contestant](), async (round) => {
        for (const row of rows) {
          const value = await row.measure(round);
          samples.push({ row, contestant, value });
          console.error(`${turn}/${rounds} ${contestant} ${row.name}: ${figure(value)} ${row.unit}`);
        }
      });
    }
  }
  const { table, missed } = report(samples);
  console.log(table);
  if (missed.length > 0) process.exitCode = 1;
}

async function warmUp(round: Round): Promise<void> {
  await round.run('warm-up', 1);
  await round.settledMemoryMb();
}

try {
  await compare(readChoices());
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}
