import { stripVTControlCharacters } from 'node:util';
import chalk from 'chalk';
import { isExit, isLaunchFailure } from '../../model/allocations/task-failure.ts';
import type { TaskEvent } from '../../model/allocations/task-state.ts';
import type { Trouble } from '../../model/jobs/rollout.ts';
import { printable } from '../text/layout.ts';

const LONGEST_LOG_LINE = 240;

/** One sentence: which task, and what became of it. */
export const describeTrouble = ({ allocation, task, event }: Trouble): string =>
  printable(`Task "${task}" of ${allocation.Name} ${whatHappened(event)}`);

function whatHappened(event: TaskEvent): string {
  if (!isExit(event)) return `${isLaunchFailure(event) ? 'could not start' : 'failed'}: ${causeOf(event)}`;
  if (event.Details?.oom_killed === 'true') return 'was killed for using more memory than it may.';
  return event.Signal ? `was ended by signal ${event.Signal}.` : `exited with code ${event.ExitCode}.`;
}

/** Nomad's drivers are plugins, and their errors arrive wrapped in the words of the plugin protocol. */
const causeOf = ({ DisplayMessage, Type }: TaskEvent): string =>
  DisplayMessage.replace(/^.*rpc error: code = \w+ desc = /s, '').trim() || Type;

/** The end of a task's standard error, set off as a quotation. */
export const quoteLog = (lines: readonly string[]): string[] =>
  lines.map((line) =>
    `${chalk.dim('|')} ${printable(stripVTControlCharacters(line)).slice(0, LONGEST_LOG_LINE)}`.trimEnd(),
  );
