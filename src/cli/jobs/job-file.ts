import { Args, Flags, type Interfaces } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { plural, printable } from '../../base/words.ts';
import { type Diagnostic, hasErrors, type SourceFile } from '../../hcl/diagnostic.ts';
import type { Host } from '../../hcl/host.ts';
import { commentsIn } from '../../hcl/lexer.ts';
import { type JobFile, readJobFile } from '../../jobspec/from-hcl.ts';
import { readJsonJobFile } from '../../jobspec/from-json-file.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import type { JobSubmission } from '../../model/jobs/job-requests.ts';
import type { StringMap } from '../../model/record.ts';
import { formatDiagnostics, withoutRepeats } from '../../render/jobs/diagnostics.ts';
import { readSourceFile, STANDARD_INPUT } from '../files/source-file.ts';
import { parseAssignments } from '../flags/assignments.ts';
import { repeatable } from '../flags/common-inputs.ts';
import { type Checks, checkJobFile } from './job-checks.ts';
import { machineHost } from './machine-host.ts';

export const jobFileArgs = {
  file: Args.string({
    required: true,
    description: 'The job file, its HTTP(S) URL, or - for standard input',
    ignoreStdin: true,
  }),
};

export const jobFileFlags = {
  hcl1: Flags.boolean({
    summary: 'Read the file as HCL1, the syntax before Nomad 1.0',
    exclusive: ['json', 'var', 'var-file'],
  }),
  'hcl2-strict': Flags.boolean({
    summary: 'Refuse a variable file that sets an undeclared variable (the default)',
    default: true,
    allowNo: true,
  }),
  json: Flags.boolean({ summary: "Read the file as the API's JSON", exclusive: ['var', 'var-file'] }),
  var: Flags.string({ ...repeatable, summary: 'Set a variable, as NOMAD_VAR_name does', helpValue: 'name=value' }),
  'var-file': Flags.string({ ...repeatable, summary: 'Set variables from a file, a URL or -', helpValue: 'path' }),
};

/** For a command whose -json is its output. */
export const jobFileFlagsBesideJson = {
  ...jobFileFlags,
  hcl1: Flags.boolean({ summary: jobFileFlags.hcl1.summary, exclusive: ['json-file', 'var', 'var-file'] }),
  'json-file': jobFileFlags.json,
};

export type JobFileFlags = Interfaces.InferredFlags<typeof jobFileFlags> & {
  /** How the command spells `json`, if not as -json. */
  readonly jsonSpelling?: string;
};

export const readingBesideJson = (flags: Interfaces.InferredFlags<typeof jobFileFlagsBesideJson>): JobFileFlags => ({
  ...flags,
  json: flags['json-file'],
  jsonSpelling: '-json-file',
});

/** The words with which another command reads the same job. */
export const jobFileWords = (path: string, flags: JobFileFlags): string[] => [
  ...(flags.json ? ['-json'] : []),
  ...(flags.hcl1 ? ['-hcl1'] : []),
  ...(flags['hcl2-strict'] ? [] : ['-hcl2-strict=false']),
  ...(flags['var-file'] ?? []).flatMap((file) => ['-var-file', file]),
  ...(flags.var ?? []).flatMap((assignment) => ['-var', assignment]),
  path,
];

/** The same for `job explain`, whose -json is its output, and which takes a bare word for a job. */
export const explainWords = (path: string, flags: JobFileFlags): string[] => [
  ...(flags.json ? ['-json-file'] : []),
  ...jobFileWords(/[./]|^-$/.test(path) ? path : `./${path}`, { ...flags, json: false }),
];

export interface LoadedJob {
  readonly job: WrittenJob;
  readonly submission: JobSubmission;
  readonly warnings: readonly Diagnostic[];
}

interface Reading {
  readonly file: JobFile;
  readonly submission: JobSubmission;
}

/** What the flags and the machine give to every job file of a command. */
export interface Given {
  readonly vars: StringMap;
  readonly varFiles: readonly SourceFile[];
  readonly host: Host;
  readonly declaredElsewhere?: readonly string[];
}

/** A file that was read and checked. It has no job if any diagnostic is an error. */
export interface Examined {
  readonly job: WrittenJob | undefined;
  readonly submission: JobSubmission;
  readonly diagnostics: readonly Diagnostic[];
}

/** Throws, with every problem at once, if the job has errors. Without `checks` it is only read, and may not be valid. */
export async function loadJobFile(
  path: string,
  flags: JobFileFlags,
  checks?: Checks,
  host: Host = machineHost(),
): Promise<LoadedJob> {
  assertOneStandardInput([path], flags);
  const source = await readJobSource(path);
  const { job, submission, diagnostics } = examine(source, flags, await readGiven(flags, host), checks);
  if (job) return { job, submission, warnings: diagnostics };
  const { jsonSpelling = '-json' } = flags;
  if (!flags.json && isApiJson(source)) {
    throw new UserError(`${printable(source.name)} holds a job in the API's JSON.`, {
      code: 'invalid',
      next: `To read it, add ${jsonSpelling}.`,
    });
  }
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  throw new UserError(`The job in ${printable(source.name)} has ${plural(errors.length, 'error')}.`, {
    code: 'invalid',
    why: `\n${formatDiagnostics(diagnostics)}`,
    next: flags.json && isHcl(source) ? `\nFor a job file in HCL, leave out ${jsonSpelling}.` : undefined,
  });
}

export function assertOneStandardInput(paths: readonly string[], flags: JobFileFlags): void {
  if ([...paths, ...(flags['var-file'] ?? [])].filter((each) => each === STANDARD_INPUT).length > 1) {
    throw new UserError('Only one file can come from standard input.', { code: 'invalid' });
  }
}

export const readJobSource = (path: string): Promise<SourceFile> => readSourceFile(path, 'job file', commentsIn);

export async function readGiven(flags: JobFileFlags, host: Host): Promise<Given> {
  const vars = parseAssignments('var', flags.var ?? []);
  const varFiles = await Promise.all(
    (flags['var-file'] ?? []).map((path) => readSourceFile(path, 'variable file', commentsIn)),
  );
  return { vars, varFiles, host };
}

export function examine(source: SourceFile, flags: JobFileFlags, given: Given, checks?: Checks): Examined {
  const { file, submission } = flags.json || flags.hcl1 ? readPlain(source, flags) : readHcl2(source, flags, given);
  const diagnostics = withoutRepeats([...file.diagnostics, ...(checks ? checkJobFile(file, checks) : [])]);
  return { job: hasErrors(diagnostics) ? undefined : file.job, submission, diagnostics };
}

/** The syntaxes that have no variables. */
const readPlain = (source: SourceFile, { json }: JobFileFlags): Reading => ({
  file: json ? readJsonJobFile(source) : readJobFile(source, { syntax: 'hcl1' }),
  submission: { Source: source.text, Format: json ? 'json' : 'hcl1', VariableFlags: null, Variables: '' },
});

function readHcl2(source: SourceFile, flags: JobFileFlags, given: Given): Reading {
  const file = readJobFile(source, { ...given, env: process.env, strict: flags['hcl2-strict'] });
  // What was meant for another file may be a secret, and is not kept with this job.
  const ownVars = Object.entries(given.vars).filter(([name]) => !given.declaredElsewhere?.includes(name));
  const submission = {
    Source: source.text,
    Format: 'hcl2',
    VariableFlags: { ...variablesOfEnvironment(source), ...Object.fromEntries(ownVars) },
    Variables: given.varFiles.map(({ text }) => `${text}\n`).join(''),
  };
  return { file, submission };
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

const isHcl = ({ text }: SourceFile): boolean => /^[ \t]*job\s/m.test(text);
const isApiJson = ({ text }: SourceFile): boolean => /^\s*\{/.test(text) && /"TaskGroups"\s*:/i.test(text);

export function warnOf(jobs: readonly Pick<LoadedJob, 'warnings'>[], note: (text: string) => void): void {
  const warnings = jobs.flatMap((each) => each.warnings);
  if (warnings.length > 0) note(`${formatDiagnostics(warnings)}\n`);
}
