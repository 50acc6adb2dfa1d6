import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageWithoutPath, systemCodeOf, UserError } from '../../base/errors.ts';
import type { Home } from '../../model/cluster/home.ts';
import { startOfLastLines } from '../logs/logs.ts';

/** A watch would end with the folder, and a follower should outlast `cluster destroy`. */
const LOOK_EVERY_MS = 200;
const NEWLINE = 0x0a;

export interface AgentLogOptions {
  /** How many of the last lines to start with. By default, all. */
  readonly lines?: number;
  readonly follow?: boolean;
  readonly signal?: AbortSignal;
}

/** The agent's log in runs of whole lines, the oldest first. It reads files, so no agent need run. */
export async function* readAgentLog(home: Home, { lines, follow, signal }: AgentLogOptions): AsyncGenerator<string> {
  const older = await bytesOf(home.olderLogFile);
  const written = await bytesOf(home.logFile);
  const newer = follow ? wholeLinesOf(written) : written;
  const all = Buffer.concat([older, newer]);
  const wanted = all.subarray(lines === undefined ? 0 : startOfLastLines(all, lines));
  if (wanted.length > 0) yield wanted.toString();
  if (follow) yield* linesAfter(newer.length, home, signal);
}

async function* linesAfter(start: number, home: Home, signal: AbortSignal | undefined): AsyncGenerator<string> {
  for (let offset = start; ; ) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    const size = (await unlessAbsent(home.logFile, stat(home.logFile)))?.size ?? 0;
    if (size === offset) continue;
    const wasEmptied = size < offset;
    const missed = wasEmptied ? await bytesOf(home.olderLogFile, offset) : Buffer.alloc(0);
    if (wasEmptied) offset = 0;
    const fresh = wholeLinesOf(await bytesOf(home.logFile, offset));
    offset += fresh.length;
    if (missed.length + fresh.length > 0) yield Buffer.concat([missed, fresh]).toString();
  }
}

const wholeLinesOf = (text: Buffer): Buffer => text.subarray(0, text.lastIndexOf(NEWLINE) + 1);

const bytesOf = async (path: string, start = 0): Promise<Buffer> =>
  (await unlessAbsent(path, buffer(createReadStream(path, { start })))) ?? Buffer.alloc(0);

const unlessAbsent = <Result>(path: string, reading: Promise<Result>): Promise<Result | undefined> =>
  reading.catch((cause: unknown) => {
    if (systemCodeOf(cause) === 'ENOENT') return undefined;
    throw new UserError(`Cannot read ${path}.`, {
      code: 'failed',
      why: messageWithoutPath(cause),
      next: 'Run this as the owner of the cluster, or set NOMADISH_HOME to your own.',
      cause,
    });
  });
