// Where contexts are kept. The file holds tokens, so no message quotes it.

import { closeSync, existsSync, fstatSync, openSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isObject } from '../../base/collections.ts';
import { messageWithoutPath, systemCodeOf, UserError } from '../../base/errors.ts';
import { didYouMean, quoteWord } from '../../base/words.ts';
import { MARKER_VARIABLE } from '../../model/allocations/task-marker.ts';
import {
  type Context,
  type Contexts,
  isContextName,
  LOCAL_CONTEXT,
  TEXT_SETTINGS,
} from '../../model/cluster/context.ts';

const FORMAT = 1;
const LOCK_PATIENCE_MS = 3000;
const LOCK_RETRY_MS = 20;
const NONE: Contexts = { current: LOCAL_CONTEXT, named: new Map() };

/** A NOMADISH_HOME has its own, so that a scratch home or a rehearsal is never led to a real cluster. */
export function contextsPath(): string {
  const { NOMADISH_HOME, XDG_CONFIG_HOME } = process.env;
  return resolve(NOMADISH_HOME || join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'nomadish'), 'contexts.json');
}

/** A task may share the owner's HOME, and is not to act as the owner without meaning to. */
const isTask = (): boolean => Boolean(process.env[MARKER_VARIABLE] && !process.env.NOMADISH_HOME);

export function readContexts(): Contexts {
  const path = contextsPath();
  const text = isTask() ? undefined : readIfThere(path);
  return text === undefined ? NONE : decode(text, path);
}

export function contextNamed({ named }: Contexts, name: string): Context {
  const context = name === LOCAL_CONTEXT ? {} : named.get(name);
  if (context) return context;
  throw new UserError(`There is no context "${name}".${didYouMean(name, [LOCAL_CONTEXT, ...named.keys()])}`, {
    code: 'not-found',
    why: `They are kept in ${contextsPath()}.`,
    next: 'List them with: nomadish context list',
  });
}

/** The draft is also the lock, so of two changes at once neither is lost. */
export async function changeContexts(change: (contexts: Contexts) => Contexts): Promise<void> {
  if (isTask()) throw new UserError("A task does not use the owner's contexts.", { code: 'forbidden' });
  const { mkdir, rename, rm } = await import('node:fs/promises');
  const path = withoutLink(contextsPath());
  const draftPath = `${path}.lock`;
  try {
    await mkdir(dirname(path), { recursive: true });
    const draft = await createAlone(draftPath);
    try {
      const { current, named } = change(readContexts());
      await draft.writeFile(
        `${JSON.stringify({ format: FORMAT, current, contexts: Object.fromEntries(named) }, null, 2)}\n`,
      );
      await draft.sync();
      await rename(draftPath, path);
    } catch (error) {
      await rm(draftPath, { force: true });
      throw error;
    } finally {
      await draft.close();
    }
  } catch (cause) {
    if (cause instanceof UserError || !systemCodeOf(cause)) throw cause;
    throw new UserError(`Cannot write the contexts to ${path}.`, {
      code: 'failed',
      why: messageWithoutPath(cause),
      cause,
    });
  }
}

async function createAlone(path: string): Promise<import('node:fs/promises').FileHandle> {
  const { open } = await import('node:fs/promises');
  for (let waitedMs = 0; waitedMs < LOCK_PATIENCE_MS; waitedMs += LOCK_RETRY_MS) {
    try {
      return await open(path, 'wx', 0o600);
    } catch (error) {
      if (systemCodeOf(error) !== 'EEXIST') throw error;
      await sleep(LOCK_RETRY_MS);
    }
  }
  throw new UserError('Another command is changing the contexts, or was killed while it did.', {
    code: 'conflict',
    next: `If none runs, remove ${path} and try again.`,
  });
}

/** A rename would replace a link, such as one into a folder of dotfiles. */
function withoutLink(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

function readIfThere(path: string): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const [{ uid, mode }, text] = [fstatSync(file), readFileSync(file, 'utf8')];
    if (uid === process.getuid?.() && (mode & 0o077) === 0) return text;
    throw new UserError(`${path} must be yours alone, since it holds tokens and says where they go.`, {
      code: 'forbidden',
      why: `It belongs to user ${uid} and has mode ${(mode & 0o777).toString(8)}.`,
      next: `If it is yours, run: chmod 600 ${quoteWord(path)}`,
    });
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    if (isAbsent(cause, path)) return undefined;
    throw unusable(path, messageWithoutPath(cause));
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** In a folder that may not be entered, as with another user's HOME, there is none of one's own. */
const isAbsent = (error: unknown, path: string): boolean =>
  ['ENOENT', 'ENOTDIR'].includes(systemCodeOf(error) ?? '') || !existsSync(path);

const unusable = (path: string, why: string, next = 'Mend it, or move it away.'): UserError =>
  new UserError(`Cannot use the contexts in ${path}.`, {
    code: 'failed',
    why,
    next: `The file was left as it is. ${next} Meanwhile -context local and -address work.`,
  });

function decode(text: string, path: string): Contexts {
  let stored: unknown;
  try {
    stored = JSON.parse(text);
  } catch {
    throw unusable(path, 'It is not JSON.');
  }
  const { format, current, contexts } = isObject(stored) ? stored : ({} as Record<string, unknown>);
  if (typeof format === 'number' && format > FORMAT)
    throw unusable(path, `It has format ${format}, and this version reads ${FORMAT}.`, 'Use a newer nomadish.');
  if (format !== FORMAT || typeof current !== 'string' || !isObject(contexts))
    throw unusable(path, 'It lacks "format", "current" or "contexts".');
  for (const [name, context] of Object.entries(contexts)) {
    const fault = faultOf(name, context);
    if (fault) throw unusable(path, `Context ${JSON.stringify(name)} ${fault}.`);
  }
  if (current !== LOCAL_CONTEXT && !Object.hasOwn(contexts, current))
    throw unusable(path, 'The current context is not among its contexts.');
  return { current, named: new Map(Object.entries(contexts as Record<string, Context>)) };
}

function faultOf(name: string, context: unknown): string | undefined {
  if (!isContextName(name) || name === LOCAL_CONTEXT) return 'cannot have that name';
  if (!isObject(context)) return 'is not an object';
  for (const [setting, value] of Object.entries(context)) {
    const isText = TEXT_SETTINGS.some((each) => each === setting);
    if (!isText && setting !== 'tls-skip-verify') return `has the unknown setting ${JSON.stringify(setting)}`;
    if (typeof value !== (isText ? 'string' : 'boolean')) return `has a "${setting}" of the wrong type`;
  }
  return Boolean(context.address) === Boolean(context.home) ? 'needs either an "address" or a "home"' : undefined;
}
