import chalk from 'chalk';
import { fromTimestamp } from '../../base/time.ts';
import { spelledOut } from '../../base/words.ts';
import { formatTime } from '../text/units.ts';

const ENTRY_START = /^(\d{4}-\d\d-\d\dT[\d:.]+Z) (INFO |WARN |ERROR) /gm;

/** With times in the local zone, and levels in colour. Other lines, such as those of a stack, stay as they are. */
export const formatAgentLog = (lines: string): string =>
  spelledOut(lines)
    .replace(/\n$/, '')
    .replace(ENTRY_START, (_, time: string, level: string) => {
      const paint = level === 'ERROR' ? chalk.red : level === 'WARN ' ? chalk.yellow : chalk.dim;
      return `${chalk.dim(formatTime(fromTimestamp(time) ?? 0))} ${paint(level)} `;
    });

/** One object a line. A line that begins no entry, such as one of a stack, has only its text. */
export function formatAgentLogAsJson(lines: string): string {
  const objectOf = (line: string): object => {
    const [[start, Time, level] = []] = line.matchAll(ENTRY_START);
    return { Time, Level: level?.trim().toLowerCase(), Text: line.slice(start?.length) };
  };
  return spelledOut(
    lines
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => JSON.stringify(objectOf(line)))
      .join('\n'),
  );
}
