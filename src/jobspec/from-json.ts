import { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/words.ts';
import { type Block, type Contents, type Field, unsetValue } from './fields.ts';
import { inside, isEmpty, isObject, listOf, mapOf, mismatch, type Reading } from './kinds.ts';
import { formatPath, type Path, type Problem } from './problem.ts';
import { job } from './schema/job.ts';
import type { WrittenJob } from './types.ts';

interface JsonReading extends Reading {
  warn(path: Path, complaint: string): void;
}

const MOST_COMPLAINTS = 20;

/** Reads a job in the API's JSON. Throws if a value has the wrong type. */
export const jobFromJson = (value: unknown): WrittenJob => readJobJson(value).job;

/** As `jobFromJson`, with a warning for each field that has no effect. Nomad accepts those, so they cannot be errors. */
export function readJobJson(value: unknown): { job: WrittenJob; warnings: Problem[] } {
  const complaints: string[] = [];
  const warnings: Problem[] = [];
  const nameOf = (path: Path): string => formatPath(['Job', ...path]);
  const contents = readBlock(job, value, {
    syntax: 'json',
    path: [],
    report: (path, complaint) => complaints.push(`${nameOf(path)} ${complaint}.`),
    warn: (path, complaint) => warnings.push({ severity: 'warning', message: `${nameOf(path)} ${complaint}`, path }),
  });
  const [first, ...more] = complaints;
  if (first === undefined) return { job: contents as WrittenJob, warnings };
  throw new UserError(`Invalid job: ${first}`, {
    code: 'invalid',
    why: more.slice(0, MOST_COMPLAINTS).join('\n') || undefined,
  });
}

function readBlock(block: Block, value: unknown, reading: JsonReading): Contents {
  const fields = block.written;
  const contents: Record<string, unknown> = {};
  for (const [key, field] of fields) contents[key] = unsetValue(field);
  for (const [name, given] of Object.entries(isObject(value) ? value : (mismatch(reading, 'an object', value) ?? {}))) {
    if (given === null || given === undefined) continue;
    // Go matches names whatever their case, and people's JSON relies on it.
    const match =
      fields.find(([key]) => key === name) ?? fields.find(([key]) => key.toLowerCase() === name.toLowerCase());
    const at = inside(reading, name);
    if (match) contents[match[0]] = readField(match[1], given, at);
    if (isEmpty(given)) continue;
    if (!match)
      reading.warn(
        at.path,
        `is not part of the job specification and has no effect.${didYouMean(name, Object.keys(contents))}`,
      );
    else if (match[1].ignored) reading.warn(at.path, `has no effect. ${match[1].ignored}`);
  }
  return contents;
}

function readField(field: Field, value: unknown, reading: JsonReading): unknown {
  if (field.holds === 'value') return field.kind.read(value, reading);
  if (field.holds === 'block') return readBlock(field.block, value, reading);
  return (field.holds === 'list' ? listOf : mapOf)<Contents>({
    form: 'map',
    zero: readBlock(field.block, {}, reading),
    read: (each, { path }) => readBlock(field.block, each, { ...reading, path }),
  }).read(value, reading);
}
