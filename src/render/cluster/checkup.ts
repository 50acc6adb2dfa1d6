import chalk from 'chalk';
import { plural } from '../../base/words.ts';
import { type Checkup, type Finding, findingsOf, type Verdict } from '../../model/cluster/checkup.ts';
import { paragraphs, printableLines, section, wrap } from '../text/layout.ts';

const MARKS: Readonly<Record<Verdict, () => string>> = {
  ok: () => chalk.green('✓'),
  lacking: () => chalk.yellow('!'),
  broken: () => chalk.red('✗'),
};

export function formatCheckup(checkup: Checkup, width = 80): string {
  const all = findingsOf(checkup);
  const nameWidth = Math.max(...all.map(({ Name }) => Name.length));
  const margin = ' '.repeat(nameWidth + 4);
  const linesOf = (text: string): string[] =>
    printableLines(text)
      .split('\n')
      .flatMap((line) => wrap(line, width - margin.length, 0).split('\n'));
  const format = ({ Name, Status, Detail, Remedy }: Finding): string => {
    const lines = [...linesOf(Detail), ...(Remedy ? linesOf(`→ ${Remedy}`).map((line) => chalk.cyan(line)) : [])];
    return `${MARKS[Status]()} ${Name.padEnd(nameWidth)}  ${lines.join(`\n${margin}`)}`;
  };
  return paragraphs(
    ...Object.entries(checkup).map(([title, findings]) => section(title, findings.map(format).join('\n'))),
    conclusionOf(all),
  );
}

function conclusionOf(findings: readonly Finding[]): string {
  const broken = findings.filter(({ Status }) => Status === 'broken').length;
  if (broken > 0) return `${plural(broken, 'problem')} (✗) must be mended before jobs can run.`;
  return findings.some(({ Status }) => Status === 'lacking')
    ? 'What is marked ! matters only to jobs that need it.'
    : 'Nothing is lacking.';
}
