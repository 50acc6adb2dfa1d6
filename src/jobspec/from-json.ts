import { isObject, mapValues } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/words.ts';
import { type Block, type Contents, type Entry, type Field, unsetValue } from './fields.ts';
import { inside, isEmpty, listOf, mapOf, mismatch, type Reading } from './kinds.ts';
import { formatPath, type Path, type Problem } from './problem.ts';
import { job } from './schema/job.ts';
import type { WrittenJob } from './types.ts';

interface JsonReading extends Reading {
  readonly noun: string;
  warn(path: Path, complaint: string): void;
  /** How many more of each there is room for. */
  readonly room: Record<'blocks' | Problem['severity'], number>;
}

const MOST_COMPLAINTS = 20;
/** Of each severity. */
const MOST_PROBLEMS = 1000;
/** In lists and maps. However little is written of one, it takes kilobytes once it has its defaults. */
const MOST_BLOCKS = 50_000;

/** Reads a job in the API's JSON. Throws if a value has the wrong type. */
export const jobFromJson = (value: unknown): WrittenJob => readJobJson(value).job;

/** As `jobFromJson`, with a warning for each field that has no effect. Nomad accepts those, so they cannot be errors. */
export function readJobJson(value: unknown): { job: WrittenJob; warnings: Problem[] } {
  const { job, problems } = decodeJobJson(value);
  const [first, ...more] = problems.filter(({ severity }) => severity === 'error').map(({ message }) => `${message}.`);
  if (first === undefined) return { job, warnings: problems };
  throw new UserError(`Invalid job: ${first}`, {
    code: 'invalid',
    why: more.slice(0, MOST_COMPLAINTS).join('\n') || undefined,
  });
}

export function decodeJobJson(value: unknown): { job: WrittenJob; problems: Problem[] } {
  const { contents, problems } = decodeJson(job, value, { noun: 'job', root: ['Job'] });
  return { job: contents as WrittenJob, problems };
}

/** Never throws: a value of the wrong type is a problem, and counts as zero. Messages give paths from `root`. */
export function decodeJson(
  block: Block,
  value: unknown,
  { noun, root }: { readonly noun: string; readonly root: Path },
): { contents: Contents; problems: Problem[] } {
  const problems: Problem[] = [];
  const room = { blocks: MOST_BLOCKS, error: MOST_PROBLEMS, warning: MOST_PROBLEMS };
  const noteAs = (severity: Problem['severity']) => (path: Path, complaint: string) => {
    if (room[severity]-- > 0)
      problems.push({ severity, message: `${formatPath([...root, ...path])} ${complaint}`, path });
  };
  const reading: JsonReading = {
    syntax: 'json',
    path: [],
    noun,
    room,
    report: noteAs('error'),
    warn: noteAs('warning'),
  };
  return { contents: readBlock(block, value, reading), problems };
}

interface Layout {
  /** Copying this is far quicker than adding the fields one by one. */
  readonly unset: Contents;
  /** Go matches names whatever their case, and people's JSON relies on it. So each is here in lower case too. */
  readonly byName: ReadonlyMap<string, Entry>;
}

const layouts = new WeakMap<Block, Layout>();

function layoutOf(block: Block): Layout {
  const known = layouts.get(block);
  if (known) return known;
  const { written } = block;
  const layout = {
    unset: { ...Object.fromEntries(written.map(([key, field]) => [key, unsetValue(field)])) },
    byName: new Map(
      written.flatMap((entry) => [entry[0].toLowerCase(), entry[0]].map((name) => [name, entry] as const)),
    ),
  };
  layouts.set(block, layout);
  return layout;
}

export const unsetContents = (block: Block): Contents => layoutOf(block).unset;

function readBlock(block: Block, value: unknown, reading: JsonReading): Contents {
  const { unset, byName } = layoutOf(block);
  const contents: Record<string, unknown> = { ...unset };
  const written: Contents = isObject(value) ? value : (mismatch(reading, 'an object', value) ?? {});
  for (const name of Object.keys(written)) {
    const given = written[name];
    if (given === null || given === undefined || given === unset[name]) continue;
    const [key, field] = byName.get(name) ?? byName.get(name.toLowerCase()) ?? [];
    const at = inside(reading, name);
    if (key && field) contents[key] = readField(field, given, at);
    if ((field && !field.ignored) || isEmpty(given)) continue;
    if (field) reading.warn(at.path, `has no effect. ${field.ignored}`);
    // Looking for a likely name takes far longer than reading a field.
    else if (reading.room.warning > 0)
      reading.warn(
        at.path,
        `is not part of the ${reading.noun} specification and has no effect in nomadish.${didYouMean(name, Object.keys(unset))}`,
      );
  }
  return contents;
}

/** Gives `read` back the fields of `written` that the schema lacks, since a newer Nomad may know them. */
export function withUnknownFields<Read extends object>(block: Block, read: Read, written: unknown): Read {
  const { byName } = layoutOf(block);
  const whole = new Map<string, unknown>(Object.entries(read));
  for (const [name, given] of Object.entries(isObject(written) ? written : {})) {
    const [key, field] = byName.get(name) ?? byName.get(name.toLowerCase()) ?? [];
    if (!key || !field) whole.set(name, given);
    else if (field.holds !== 'value' && whole.get(key) && given) {
      const restored = (each: Contents, from: unknown): Contents => withUnknownFields(field.block, each, from);
      const [inner, members] = [whole.get(key) as Record<string, Contents>, given as Contents];
      if (field.holds === 'block') whole.set(key, restored(inner, given));
      else if (Array.isArray(inner))
        whole.set(
          key,
          inner.map((each, at) => restored(each, members[at])),
        );
      else
        whole.set(
          key,
          mapValues(inner, (each, label) => restored(each, members[label])),
        );
    }
  }
  return Object.fromEntries(whole) as Read;
}

function readField(field: Field, value: unknown, reading: JsonReading): unknown {
  if (field.holds === 'value') return field.kind.read(value, reading);
  if (field.holds === 'block') return readBlock(field.block, value, reading);
  reading.room.blocks -= typeof value === 'object' ? Object.keys(value ?? {}).length : 0;
  if (reading.room.blocks < 0) {
    reading.report(reading.path, `takes the ${reading.noun} past the limit of ${MOST_BLOCKS} blocks`);
    return null;
  }
  return (field.holds === 'list' ? listOf : mapOf)<Contents>({
    form: 'map',
    zero: { ...layoutOf(field.block).unset },
    read: (each, { path }) => readBlock(field.block, each, { ...reading, path }),
  }).read(value, reading);
}
