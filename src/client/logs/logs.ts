import { sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { fromTimestamp } from '../../base/time.ts';
import { didYouMean, printable } from '../../base/words.ts';
import { type Allocation, type AllocationStub, groupOf, hasEnded } from '../../model/allocations/allocation.ts';
import type { LogFrame, LogStream } from '../../model/allocations/logs.ts';
import { isMain } from '../../model/allocations/task-roles.ts';
import { shortId } from '../../model/record.ts';
import { type Api, route } from '../api/api.ts';
import { jsonFrames } from '../api/json-stream.ts';
import { allocationsOf, currentOf, noAllocations, resolveJob } from '../lookup/resolve.ts';
import { untilTaskEnds } from './log-end.ts';

export interface LogSource {
  readonly allocation: Pick<Allocation, 'ID' | 'Namespace'>;
  readonly task: string;
  readonly stream: LogStream;
}

export type Tail = { readonly lines: number } | { readonly bytes: number };

export interface LogOptions {
  readonly follow?: boolean;
  /** How much of what is already there to give. By default, all of it. */
  readonly tail?: Tail;
  readonly signal?: AbortSignal;
}

const NEWLINE = 0x0a;
const FIRST_WINDOW_BYTES = 2 ** 16;

/** The bytes that a task wrote, exactly. */
export async function* readLog(
  api: Api,
  source: LogSource,
  { follow, tail, signal }: LogOptions,
): AsyncGenerator<Buffer> {
  if (!tail) return yield* chunksOf(api, source, { follow, signal });
  const { wanted, isWholeLog } = await readTail(api, source, tail, signal);
  if (!follow) return yield wanted;
  if (isWholeLog) return yield* chunksOf(api, source, { follow, signal });
  // Nomad takes an offset of zero from the end to mean the start. So ask for one byte more, and drop it.
  // That byte ends a line, unless the task has written more meanwhile. Then the rest of its line goes too.
  let hasBegun = false;
  for await (const chunk of chunksOf(api, source, { follow, signal, lastBytes: wanted.length + 1 })) {
    const surplus: number = hasBegun ? 0 : 'bytes' in tail ? 1 : chunk.indexOf(NEWLINE) + 1;
    hasBegun ||= surplus > 0;
    if (hasBegun) yield chunk.subarray(surplus);
  }
}

/** Looks ever further back until it has enough, since a line may be of any length. */
async function readTail(
  api: Api,
  source: LogSource,
  tail: Tail,
  signal: AbortSignal | undefined,
): Promise<{ wanted: Buffer; isWholeLog: boolean }> {
  const firstWindowBytes = 'bytes' in tail ? tail.bytes + 1 : FIRST_WINDOW_BYTES;
  for (let lastBytes = firstWindowBytes; ; lastBytes *= 4) {
    const chunks: Buffer[] = [];
    for await (const chunk of chunksOf(api, source, { lastBytes, signal })) chunks.push(chunk);
    const window = Buffer.concat(chunks);
    const start = 'bytes' in tail ? Math.max(window.length - tail.bytes, 0) : startOfLastLines(window, tail.lines);
    if (start > 0 || window.length < lastBytes) return { wanted: window.subarray(start), isWholeLog: start === 0 };
  }
}

export function startOfLastLines(text: Buffer, count: number): number {
  let start = text.length;
  // The byte before `start` ends the line that is being stepped over.
  for (let left = count; left > 0 && start > 0; left--)
    start = start < 2 ? 0 : text.lastIndexOf(NEWLINE, start - 2) + 1;
  return start;
}

/** Without `lastBytes`, the log is read from its start. */
type Extent = Omit<LogOptions, 'tail'> & { readonly lastBytes?: number };

export function logFrames(
  api: Api,
  { allocation, task, stream }: LogSource,
  { follow = false, lastBytes, signal }: Extent,
): AsyncGenerator<LogFrame> {
  const from = lastBytes === undefined ? { origin: 'start', offset: 0 } : { origin: 'end', offset: lastBytes };
  const query = { namespace: allocation.Namespace, task, type: stream, follow, ...from };
  return jsonFrames(api.stream(route`/v1/client/fs/logs/${allocation.ID}`, query, signal));
}

async function* chunksOf(api: Api, source: LogSource, extent: Extent): AsyncGenerator<Buffer> {
  const frames = logFrames(api, source, extent);
  for await (const { Data } of extent.follow && !api.endpoint.isLocal ? untilTaskEnds(api, source, frames) : frames) {
    if (Data) yield Buffer.from(Data, 'base64');
  }
}

/** The task that was named, or else the only main one. */
export function chooseTask(allocation: Allocation, wanted: string | undefined): string {
  const { Tasks } = groupOf(allocation);
  const names = Tasks.map(({ Name }) => Name);
  const [main, another] = Tasks.filter(isMain);
  const chosen = wanted ?? (another ? undefined : main?.Name);
  if (chosen !== undefined && names.includes(chosen)) return chosen;
  const problem = wanted === undefined ? 'several tasks.' : `no task "${wanted}".${didYouMean(wanted, names)}`;
  throw new UserError(printable(`Allocation ${shortId(allocation.ID)} has ${problem}`), {
    code: wanted === undefined ? 'ambiguous' : 'not-found',
    next: printable(`Name one of: ${names.join(', ')}`),
  });
}

/** Returns once the task has a log. If it has none and is not waited for, or never will have, says what it met. */
export async function untilStarted(
  api: Api,
  known: Allocation,
  task: string,
  { wait }: { readonly wait: boolean },
): Promise<void> {
  const hasStarted = ({ TaskStates }: Allocation): boolean => Boolean(fromTimestamp(TaskStates?.[task]?.StartedAt));
  if (hasStarted(known)) return;
  for await (const allocation of api.watch<Allocation>(route`/v1/allocation/${known.ID}`, {
    namespace: known.Namespace,
  })) {
    if (hasStarted(allocation)) return;
    const state = allocation.TaskStates?.[task];
    const mayYetStart = !hasEnded(allocation) && state?.State !== 'dead';
    if (wait && mayYetStart) continue;
    throw new UserError(
      printable(`Task "${task}" ${mayYetStart ? 'has not started yet' : 'never started'}, so it has no logs.`),
      {
        code: 'not-found',
        why: state?.Events?.slice(-2)
          .map(({ Type, DisplayMessage }) => printable(`${Type}: ${DisplayMessage}`))
          .join('\n'),
        next: mayYetStart ? 'Add -f to wait for it.' : undefined,
      },
    );
  }
}

/** One allocation to stand for a job: the newest that runs, or else the newest. */
export async function allocationOfJob(api: Api, wanted: string, group: string | undefined): Promise<AllocationStub> {
  const { record: job } = await resolveJob(api, wanted);
  const all = await allocationsOf(api, job);
  if (all.length === 0) throw noAllocations(api, job.ID);
  const current = sortBy(
    currentOf(all.filter(({ TaskGroup }) => TaskGroup === (group ?? TaskGroup))),
    ({ CreateIndex }) => CreateIndex,
  );
  const chosen = current.findLast(({ ClientStatus }) => ClientStatus === 'running') ?? current.at(-1);
  if (chosen) return chosen;
  const groups = all.map(({ TaskGroup }) => TaskGroup);
  throw new UserError(
    printable(`Job "${job.ID}" has no allocation of group "${group}".${didYouMean(group ?? '', groups)}`),
    {
      code: 'not-found',
    },
  );
}
