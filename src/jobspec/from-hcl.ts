import { type Diagnostic, errorAt, hasErrors, inFileOrder, type Range, type SourceFile } from '../hcl/diagnostic.ts';
import { type Body, declaredVariables, type ReadOptions, readDocument } from '../hcl/document.ts';
import { decodeFile } from './decode-body.ts';
import { type Block, block, type Contents, mapBlocks, one } from './fields.ts';
import { unsetContents } from './from-json.ts';
import { originOf } from './origins.ts';
import type { Path } from './problem.ts';
import { job } from './schema/job.ts';
import type { WrittenJob } from './types.ts';
import { outlineOf } from './vocabulary.ts';

export interface JobFile {
  /** Undefined if any diagnostic is an error. */
  readonly job: WrittenJob | undefined;
  /** All of them, in file order. */
  readonly diagnostics: readonly Diagnostic[];
  /** Where a `Problem`'s path was written. For what the file left to a default, that is the block around it. */
  locate(path: Path): Range | undefined;
  /** Of a file with errors whose syntax is sound: the job without what could not be read, and the file's blocks. */
  readonly remains?: { readonly job: WrittenJob; readonly body: Body };
}

const jobFile = block({ Job: one('job', job) });

export function readJobFile(file: SourceFile, options?: ReadOptions): JobFile {
  const document = readDocument(file, { ...options, outline: outlineOf(jobFile) });
  const found = [...document.diagnostics];
  const draft = document.isComplete ? decodeJob(document.body, found) : null;
  const diagnostics = inFileOrder(found);
  if (!draft) return { job: undefined, diagnostics, locate: () => undefined };
  const locate = (path: Path): Range | undefined => originOf(draft, whereWritten(draft, path));
  const written = asWritten(job, draft as Contents) as WrittenJob;
  if (!hasErrors(diagnostics)) return { job: written, diagnostics, locate };
  return { job: undefined, diagnostics, locate, remains: { job: written, body: document.body } };
}

export const variablesOfJobFile = (file: SourceFile): string[] => declaredVariables(file, outlineOf(jobFile));

/** Exactly what the API would read: every field, and none of the draft's shorthands and origins. */
function asWritten(schema: Block, draft: Contents): Contents {
  const contents: Record<string, unknown> = { ...unsetContents(schema) };
  for (const key in draft) {
    const given = draft[key];
    const field = given !== null && given !== undefined && schema.fields[key];
    if (!field || field.until === 'file') continue;
    contents[key] = field.holds === 'value' ? given : mapBlocks(field, given, (each) => asWritten(field.block, each));
  }
  return contents;
}

/** The policies that a group inherits, by their names in the group and in the job. */
const INHERITED = new Map([
  ['Update', 'Update'],
  ['Migrate', 'Migrate'],
  ['ReschedulePolicy', 'Reschedule'],
]);

/** A problem with a group's policy belongs to the job's block, if that is where the setting came from. */
function whereWritten(draft: object, path: Path): Path {
  const [first, , policy, ...rest] = path;
  const inJob = first === 'TaskGroups' && INHERITED.get(String(policy));
  return inJob && !isSet(draft, path) && isSet(draft, [inJob, ...rest]) ? [inJob, ...rest] : path;
}

const isSet = (draft: object, path: Path): boolean =>
  (path.reduce((value: unknown, step) => (value as Contents | null | undefined)?.[step], draft) ?? null) !== null;

function decodeJob(body: Body, diagnostics: Diagnostic[]): object | null {
  const top = { file: body.range.file, start: 0, end: 0 };
  const { Job: draft } = decodeFile(jobFile, body, (diagnostic) => diagnostics.push(diagnostic));
  if (!draft) diagnostics.push(errorAt(top, 'Missing job block', 'A job file needs one: job "example" { ... }'));
  return draft as object | null;
}
