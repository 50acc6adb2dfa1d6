import { once } from 'node:events';
import { sumBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import type { Api } from '../../client/api/api.ts';
import { readJobLogs } from '../../client/logs/job-logs.ts';
import type { Job } from '../../jobspec/types.ts';
import type { BatchRun } from '../../model/jobs/batch-run.ts';
import { hasFinished, type JobLogEvent, type LogLines, taskKeyOf } from '../../model/jobs/job-logs.ts';
import type { Linked } from '../../model/link.ts';
import { formatLogLines, formatLogNotice, LogPrefixes } from '../../render/allocations/job-logs.ts';
import { delaysOf, holdUpsOf } from '../../render/rollout/batch-run.ts';
import { linkRows } from '../../render/rollout/link.ts';
import { unlessInterrupted } from '../interrupt.ts';
import type { Follower } from './following.ts';
import type { Follow } from './progress.ts';

/** Copies a batch job's output to ours until `follow` ends, and gives its last state. Undefined if the person interrupted. */
export async function showOutput(
  api: Api,
  job: Job,
  follow: Follow<Linked<BatchRun>>,
  follower: Follower,
): Promise<BatchRun | undefined> {
  let last: Linked<BatchRun> | undefined;
  const hasRunOut = await unlessInterrupted(async (interrupted) => {
    const impatience = [interrupted, follower.limit(), follower.dismissed].flatMap((signal) => signal ?? []);
    const output = new Output(api, job, follower.note, impatience);
    const said = new Map<string, string>();
    try {
      for await (last of follow(interrupted)) {
        for (const { key, text } of [...linkRows(last.link), ...delaysOf(last), ...holdUpsOf(last)]) {
          if (said.get(key) !== text) follower.note(text);
          said.set(key, text);
        }
      }
      if (last?.end) await output.drain(last);
    } finally {
      await output.close();
    }
  });
  // An end whose output was cut off must not pass for the whole.
  return hasRunOut && !follower.limit()?.aborted ? last : undefined;
}

const hasOneTask = ({ Type, TaskGroups }: Job): boolean =>
  Type === 'batch' && sumBy(TaskGroups, ({ Count, Tasks }) => Count * Tasks.length) === 1;

/** The output of one version of a job, on its way to the stream that it was written to. */
class Output {
  readonly #closed = new AbortController();
  readonly #prefixes = new LogPrefixes();
  readonly #isPrefixed: boolean;
  readonly #note: Follower['note'];
  readonly #copying: Promise<void>;
  /** The tasks whose last line has been copied. */
  readonly #copied = new Set<string>();
  #awaited: readonly string[] | undefined;

  constructor(api: Api, job: Job, note: Follower['note'], impatience: readonly AbortSignal[]) {
    this.#isPrefixed = !hasOneTask(job);
    this.#note = note;
    const signal = AbortSignal.any([this.#closed.signal, ...impatience]);
    const events = readJobLogs(
      api,
      { job, only: ({ JobVersion }) => JobVersion === job.Version },
      { follow: true, withBytes: !this.#isPrefixed, signal },
    );
    this.#copying = this.#copy(events, signal).catch((error: unknown) => {
      if (signal.aborted) return;
      if (!(error instanceof UserError)) throw error;
      note(`The job's output cannot be read: ${error.message}`);
    });
  }

  /** Returns once all is copied that the finished tasks wrote. Others may run on, as after a change of version. */
  async drain({ attempts }: BatchRun): Promise<void> {
    this.#awaited = attempts
      .flatMap((allocation) => Object.keys(allocation.TaskStates ?? {}).map((task) => ({ allocation, task })))
      .filter(hasFinished)
      .map(taskKeyOf);
    this.#closeIfDrained();
    await this.#copying;
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#copying;
  }

  async #copy(events: AsyncIterable<JobLogEvent>, signal: AbortSignal): Promise<void> {
    for await (const event of events) {
      if (event.kind === 'tasks') this.#prefixes.meet(event.tasks);
      if (event.kind === 'lines') await this.#write(event, signal);
      if (event.kind === 'unreadable' || event.kind === 'gap' || event.kind === 'crowded')
        this.#note(formatLogNotice(event, this.#prefixes));
      if (event.kind === 'state' && hasFinished(event)) this.#copied.add(taskKeyOf(event));
      this.#closeIfDrained();
    }
  }

  /** A file or a pipe gets a lone task's bytes as they are, since they may be an archive or one long line. */
  async #write(event: LogLines, signal: AbortSignal): Promise<void> {
    const stream = process[event.stream];
    const data =
      this.#isPrefixed || stream.isTTY
        ? formatLogLines(event, this.#isPrefixed ? this.#prefixes : undefined, stream.isTTY)
        : (event.bytes ?? '');
    if (!stream.write(data)) await once(stream, 'drain', { signal });
  }

  #closeIfDrained(): void {
    if (this.#awaited?.every((key) => this.#copied.has(key))) this.#closed.abort();
  }
}
