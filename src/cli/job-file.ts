import { Args, Flags, type Interfaces } from '@oclif/core';
import { messageOf, UserError } from '../base/errors.ts';
import { plural, printable } from '../base/words.ts';
import { type Diagnostic, hasErrors, type Range, type SourceFile } from '../hcl/diagnostic.ts';
import { checkBeyondNomad } from '../jobspec/check-beyond-nomad.ts';
import { completeJob } from '../jobspec/complete.ts';
import { readJobFile } from '../jobspec/from-hcl.ts';
import { readJobJson } from '../jobspec/from-json.ts';
import { formatPath, type Path, type Problem } from '../jobspec/problem.ts';
import type { WrittenJob } from '../jobspec/types.ts';
import { validateJob } from '../jobspec/validate.ts';
import type { JobSubmission } from '../model/job-requests.ts';
import type { StringMap } from '../model/record.ts';
import { formatDiagnostics } from '../render/diagnostics.ts';
import { parseAssignments } from './assignments.ts';
import { machineHost } from './machine-host.ts';
import { readSourceFile } from './source-file.ts';

export const jobFileArgs = {
  file: Args.string({ required: true, description: 'The job file, or - for standard input', ignoreStdin: true }),
};

const repeatable = { multiple: true, multipleNonGreedy: true } as const;

export const jobFileFlags = {
  'hcl2-strict': Flags.boolean({
    summary: 'Refuse a variable file that sets an undeclared variable (the default)',
    default: true,
    allowNo: true,
  }),
  json: Flags.boolean({ summary: "Read the file as the API's JSON", exclusive: ['var', 'var-file'] }),
  var: Flags.string({ ...repeatable, summary: 'Set a variable, as NOMAD_VAR_name does', helpValue: 'name=value' }),
  'var-file': Flags.string({ ...repeatable, summary: 'Set variables from a file', helpValue: 'path' }),
};

type JobFileFlags = Interfaces.InferredFlags<typeof jobFileFlags>;

/** The words with which another command reads the same job. */
export const jobFileWords = (path: string, flags: JobFileFlags): string[] => [
  ...(flags.json ? ['-json'] : []),
  ...(flags['hcl2-strict'] ? [] : ['-hcl2-strict=false']),
  ...(flags['var-file'] ?? []).flatMap((file) => ['-var-file', file]),
  ...(flags.var ?? []).flatMap((assignment) => ['-var', assignment]),
  path,
];

/** A job that has been read, though it may not be valid. */
export interface LoadedJob {
  readonly name: string;
  readonly job: WrittenJob;
  readonly submission: JobSubmission;
  readonly warnings: readonly Diagnostic[];
  /** Where a part of the job was written, if that is known. */
  readonly locate: (path: Path) => Range | undefined;
}

export async function loadJobFile(path: string, flags: JobFileFlags): Promise<LoadedJob> {
  const source = await readSourceFile(path, 'job file');
  return flags.json ? fromJson(source) : fromHcl(source, flags);
}

async function fromHcl(source: SourceFile, flags: JobFileFlags): Promise<LoadedJob> {
  const vars = parseAssignments('var', flags.var ?? []);
  const varFiles = await Promise.all((flags['var-file'] ?? []).map((path) => readSourceFile(path, 'variable file')));
  const { job, diagnostics, locate } = readJobFile(source, {
    vars,
    varFiles,
    env: process.env,
    strict: flags['hcl2-strict'],
    host: machineHost(),
  });
  if (!job || hasErrors(diagnostics)) throw refusal(source, diagnostics);
  const submission = {
    Source: source.text,
    Format: 'hcl2',
    VariableFlags: { ...variablesOfEnvironment(source), ...vars },
    Variables: varFiles.map(({ text }) => `${text}\n`).join(''),
  };
  return { name: source.name, job, submission, warnings: diagnostics, locate };
}

/** The cluster keeps these with the job, so those that the file never mentions, which may be secrets, stay here. */
const variablesOfEnvironment = ({ text }: SourceFile): StringMap => {
  const words = new Set(text.match(/[\p{ID_Continue}-]+/gu));
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([key, value = '']) => {
      const name = /^NOMAD_VAR_(.+)/.exec(key)?.[1];
      return name && words.has(name) ? [[name, value]] : [];
    }),
  );
};

function fromJson(source: SourceFile): LoadedJob {
  const value = parseJson(source);
  const isWrapped = typeof value === 'object' && value !== null && 'Job' in value;
  const { job, warnings } = readJobJson(isWrapped ? value.Job : value);
  return {
    name: source.name,
    job,
    submission: { Source: source.text, Format: 'json', VariableFlags: null, Variables: '' },
    warnings: warnings.map(({ severity, message }) => ({ severity, summary: message, detail: '' })),
    locate: () => undefined,
  };
}

function parseJson({ name, text }: SourceFile): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new UserError(`${name} is not JSON.`, {
      code: 'invalid',
      why: printable(messageOf(cause)),
      next: 'For a job file in HCL, leave out -json.',
      cause,
    });
  }
}

export interface Checks {
  /** How to treat a mistake that Nomad would accept. */
  readonly beyondNomad: Problem['severity'];
  /** Whether to include the warnings that a cluster would answer with. */
  readonly withNomadWarnings?: boolean;
}

/** Throws if the job has errors. Gives its warnings. */
export function checkJob(file: LoadedJob, { beyondNomad, withNomadWarnings }: Checks): Diagnostic[] {
  const job = completeJob(file.job);
  const problems = [
    ...validateJob(job).filter(({ severity }) => severity === 'error' || withNomadWarnings),
    ...checkBeyondNomad(job).map((problem) =>
      problem.severity === 'error' ? { ...problem, severity: beyondNomad } : problem,
    ),
  ];
  const diagnostics = [...file.warnings, ...problems.map((problem) => pointInto(file, problem))];
  if (hasErrors(diagnostics)) throw refusal(file, diagnostics);
  return diagnostics;
}

function pointInto({ locate }: LoadedJob, { severity, message, path }: Problem): Diagnostic {
  const range = locate(path);
  return { severity, summary: message, detail: range || path.length === 0 ? '' : `At ${formatPath(path)}`, range };
}

function refusal({ name }: { readonly name: string }, diagnostics: readonly Diagnostic[]): UserError {
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  return new UserError(`The job in ${name} has ${plural(errors.length, 'error')}.`, {
    code: 'invalid',
    why: `\n${formatDiagnostics(diagnostics)}`,
  });
}
