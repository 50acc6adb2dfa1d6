import chalk from 'chalk';
import { remember } from '../../base/collections.ts';
import { plural, printable, spelledOut } from '../../base/words.ts';
import type { TaskEvent } from '../../model/allocations/task-state.ts';
import {
  hasFinished,
  hasLog,
  type LoggedTask,
  type LogLines,
  type LogNotice,
  stateOf,
  taskKeyOf,
} from '../../model/jobs/job-logs.ts';
import { shortId } from '../../model/record.ts';
import { widthOf } from '../text/layout.ts';
import { describeEvent, tellingEventOf } from './task-events.ts';

/** No red, which would read as a failure. */
const COLOURS = ['cyan', 'green', 'magenta', 'blue', 'yellow'] as const;
export type PrefixColour = (typeof COLOURS)[number];

/** Between a prefix and its line. A notice is a word of ours. */
export const MARKS = { stdout: '|', stderr: '!', notice: '-' } as const;

/** `app[1] server 8ba85cef`. The id tells an allocation from its replacement. */
function wholeLabelOf({ allocation: { ID, JobID, Name }, task }: LoggedTask): string {
  return printable(`${Name.startsWith(`${JobID}.`) ? Name.slice(JobID.length + 1) : Name} ${task} ${shortId(ID)}`);
}

/** Labels for the logs of one job. Those of its children begin with what their ids add to its own. */
export const labelsWithin =
  (jobId: string) =>
  (logged: LoggedTask): string => {
    const child = logged.allocation.JobID.slice(`${jobId}/`.length);
    return `${child && `${printable(child)} `}${wholeLabelOf(logged)}`;
  };

/** Gives each task a colour that it keeps, and all of them one width, which only grows. */
export class LogPrefixes {
  readonly labelOf: (logged: LoggedTask) => string;
  readonly #colours = new Map<string, PrefixColour>();
  #given = 0;
  #width = 0;

  constructor(labelOf = wholeLabelOf) {
    this.labelOf = labelOf;
  }

  get width(): number {
    return this.#width;
  }

  /** Makes room for these tasks, and forgets any other. */
  meet(tasks: readonly LoggedTask[]): void {
    const present = new Set(tasks.map(taskKeyOf));
    for (const key of this.#colours.keys()) if (!present.has(key)) this.#colours.delete(key);
    for (const logged of tasks) {
      this.colourOf(logged);
      this.#width = Math.max(this.#width, widthOf(this.labelOf(logged)));
    }
  }

  colourOf(logged: LoggedTask): PrefixColour {
    return remember(this.#colours, taskKeyOf(logged), () => COLOURS[this.#given++ % COLOURS.length] ?? 'cyan');
  }

  /** The label, with its id moved to the right edge. */
  aligned(label: string): string {
    return label.replace(/ (?=\S+$)/, ' '.repeat(Math.max(this.#width - widthOf(label), 0) + 1));
  }

  of(logged: LoggedTask, kind: keyof typeof MARKS): string {
    return `${chalk[this.colourOf(logged)](`${this.aligned(this.labelOf(logged))} ${MARKS[kind]}`)} `;
  }
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: an escape is what this looks for.
const SEQUENCES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-Z\\^-~])/g;

/** A line without what a terminal would obey. Of one that redraws itself, as a progress bar does, the last state. */
export function plainLine(line: string): string {
  if (/^[ -~]*$/.test(line)) return line;
  const states = line.replace(SEQUENCES, '').split('\r');
  return spelledOut(states.findLast(Boolean) ?? '');
}

export function formatLogLines(event: LogLines, prefixes: LogPrefixes | undefined, isTerminal: boolean): string {
  const prefix = prefixes?.of(event, event.stream) ?? '';
  return event.lines.map((line) => `${prefix}${isTerminal ? plainLine(line) : line}\n`).join('');
}

/** One object a line. */
export function formatLogLinesAsJson({ allocation, task, stream, lines }: LogLines): string {
  const { Namespace, JobID, ID: AllocID, Name: AllocName, TaskGroup } = allocation;
  const source = { Namespace, JobID, AllocID, AllocName, TaskGroup, Task: task, Stream: stream };
  return spelledOut(lines.map((Text) => `${JSON.stringify({ ...source, Text })}\n`).join(''));
}

export function formatLogNotice(notice: LogNotice, prefixes: LogPrefixes): string {
  return `${'task' in notice ? prefixes.of(notice, 'notice') : ''}${chalk.dim(describeLogNotice(notice))}`;
}

export function describeLogNotice(notice: LogNotice): string {
  switch (notice.kind) {
    case 'state':
      return describeLoggedTask(notice);
    case 'unreadable':
      return `its logs cannot be read: ${printable(notice.reason)}`;
    case 'gap':
      return `part of its ${notice.stream} is missing here: rotation has deleted it`;
    case 'skipped':
      return 'writes too much to follow. Skipping to its last lines.';
    case 'crowded':
      return `At most ${notice.limit} streams are followed at once, so ${plural(notice.waiting, 'task')} must wait for others to end.`;
    case 'disconnected':
      return `${printable(notice.reason)} Trying again.`;
    case 'reconnected':
      return 'Connected again.';
  }
}

/** How a task stands, in words that follow its name. */
export function describeLoggedTask(logged: LoggedTask): string {
  const state = stateOf(logged);
  const telling = state && tellingEventOf({ [logged.task]: state })?.event;
  const why = telling ? `: ${describeEvent(telling)}` : '';
  if (!hasLog(logged)) return `${hasFinished(logged) ? 'never started' : 'has not started yet'}${why}`;
  const exit = state?.Events?.findLast(({ Type }) => Type === 'Terminated');
  if (!hasFinished(logged)) return exit ? `${describeExit(exit)}, and restarts` : 'restarts';
  if (state?.State !== 'dead') return `ended: its allocation is ${logged.allocation.ClientStatus}`;
  if (state.Failed) return exit && telling === exit ? `${describeExit(exit)}, and has failed` : `failed${why}`;
  const wasStopped = state.Events?.findLast(({ Type }) => Type === 'Killing' || Type === 'Started')?.Type === 'Killing';
  return wasStopped || !exit ? 'was stopped' : describeExit(exit);
}

function describeExit({ ExitCode, Signal, Details }: TaskEvent): string {
  if (Details?.oom_killed === 'true') return 'ran out of memory';
  return Signal ? `was ended by signal ${Signal}` : `exited with code ${ExitCode}`;
}
