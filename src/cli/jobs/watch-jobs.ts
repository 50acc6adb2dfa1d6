import { existsSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { Host } from '../../hcl/host.ts';
import { formatSave, formatWatching } from '../../render/rollout/watch.ts';
import { systemClock } from '../../system/clock.ts';
import { reportFailure } from '../failure.ts';
import { isUrl, nameOfUrl } from '../files/download.ts';
import { STANDARD_INPUT } from '../files/source-file.ts';
import { unlessInterrupted } from '../interrupt.ts';
import type { RunContext } from './deploy.ts';
import { FileTrail } from './file-trail.ts';
import type { JobFromFile } from './job-files.ts';
import { machineHost } from './machine-host.ts';
import { Redeployer } from './redeployer.ts';

type Load = (host: Host) => Promise<readonly JobFromFile[]>;
type Reading = readonly JobFromFile[] | UserError;

interface Round {
  readonly reading: Reading;
  readonly work: Promise<void>;
  readonly over: AbortController;
}

/** `job run -watch`: a round for each save, which the next save cuts short, until the person interrupts. */
export async function watchJobs(paths: readonly string[], load: Load, context: RunContext): Promise<void> {
  const named = [...paths, ...(context.flags['var-file'] ?? [])];
  for (const path of named) assertWatchable(path);
  const redeployer = new Redeployer();

  async function round(trail: FileTrail, reading: Reading, dismissed: AbortSignal): Promise<void> {
    if (reading instanceof UserError) {
      reportFailure(reading, 1);
      context.note(`${reading.next ? '' : '\n'}Whatever runs is left as it is.`);
      await redeployer.resume({ ...context, dismissed });
    } else await redeployer.deploy(reading, { ...context, dismissed });
    if (!dismissed.aborted) context.print(`\n${formatWatching(trail.files.map(shortPath))}`);
  }

  let current: Round | undefined;
  async function endRound(): Promise<void> {
    current?.over.abort();
    await current?.work;
  }

  async function watch(interrupted: AbortSignal): Promise<never> {
    for (let saved: string[] = []; ; ) {
      const trail = new FileTrail();
      for (const path of named) trail.mark(resolve(path));
      const reading = await load(trail.through(machineHost())).catch(asReading);
      if (trail.hasChanged) {
        saved = [...new Set([...saved, ...(await trail.nextSave(interrupted))])];
        continue;
      }
      // An editor's own files come and go in a folder that `fileset` lists, and are no news.
      if (!current || saved.length > 0 || gistOf(reading) !== gistOf(current.reading)) {
        await endRound();
        if (current) context.print(`\n${formatSave(saved.map(shortPath), systemClock.now())}`);
        const over = new AbortController();
        current = { over, reading, work: round(trail, reading, AbortSignal.any([over.signal, interrupted])) };
      }
      const bug = new AbortController();
      current.work.catch(() => bug.abort());
      saved = await trail.nextSave(AbortSignal.any([interrupted, bug.signal]));
    }
  }

  // The last round ends after the signals are given back, so that a second Ctrl-C ends one that hangs.
  await unlessInterrupted(watch).finally(endRound);
  context.note(`\n${redeployer.farewell(context)}`);
}

function asReading(error: unknown): Reading {
  if (error instanceof UserError) return error;
  throw error;
}

const gistOf = (reading: Reading): string =>
  reading instanceof UserError ? reading.fullText : JSON.stringify(reading.map(({ job }) => job));

function shortPath(path: string): string {
  const short = relative('.', path);
  return short.startsWith('..') ? path : short;
}

/** A file may go missing later, but one that is not there at the start is more likely mistyped. */
function assertWatchable(path: string): void {
  const refusal = (name: string, why: string): UserError =>
    new UserError(printable(`-watch cannot watch ${name}.`), { code: 'invalid', why });
  if (path === STANDARD_INPUT) throw refusal('standard input', 'It needs files on this machine.');
  if (isUrl(path)) throw refusal(nameOfUrl(path), 'It needs files on this machine.');
  if (!existsSync(path)) throw refusal(path, 'There is no such file.');
  if (!statSync(path).isFile()) throw refusal(path, 'It is not a regular file.');
}
