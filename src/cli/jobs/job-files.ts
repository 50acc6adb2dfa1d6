import { UserError } from '../../base/errors.ts';
import { plural, printable } from '../../base/words.ts';
import type { Diagnostic, SourceFile } from '../../hcl/diagnostic.ts';
import type { Host } from '../../hcl/host.ts';
import { variablesOfJobFile } from '../../jobspec/from-hcl.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import { formatDiagnostics, withoutRepeats } from '../../render/jobs/diagnostics.ts';
import { isUrl, nameOfUrl } from '../files/download.ts';
import type { Checks } from './job-checks.ts';
import {
  assertOneStandardInput,
  examine,
  type Given,
  type JobFileFlags,
  type LoadedJob,
  loadJobFile,
  readGiven,
  readJobSource,
} from './job-file.ts';
import { machineHost } from './machine-host.ts';

export interface JobFromFile extends LoadedJob {
  readonly path: string;
  /** The path as messages show it. */
  readonly name: string;
  /** The same for two files only if one job would replace the other. */
  readonly identity: string;
}

type Flags = JobFileFlags & { readonly namespace?: string | undefined; readonly region?: string | undefined };

/** The jobs in order, or one error with the problems of all. A variable need only be declared by one of the files. */
export async function loadJobFiles(
  paths: readonly string[],
  flags: Flags,
  checks: Checks,
  host: Host = machineHost(),
): Promise<JobFromFile[]> {
  const named = (path: string, loaded: LoadedJob): JobFromFile => ({
    ...loaded,
    path,
    name: isUrl(path) ? nameOfUrl(path) : path,
    identity: identityOf(loaded.job, flags),
  });
  const [only, another] = paths;
  if (only !== undefined && another === undefined) return [named(only, await loadJobFile(only, flags, checks, host))];

  assertOneStandardInput(paths, flags);
  const problems: Diagnostic[] = [];
  const sources: { readonly path: string; readonly source: SourceFile }[] = [];
  for (const path of paths) {
    await readJobSource(path).then(
      (source) => sources.push({ path, source }),
      (error: unknown) => problems.push(asDiagnostic(error)),
    );
  }
  const given = await readGiven(flags, host).catch((error: unknown) => {
    throw refusal([...problems, asDiagnostic(error)]);
  });
  const declared = sources.flatMap(({ source }) => variablesOfJobFile(source));
  // A file that cannot be read may be the one that declares a variable.
  const reading = { ...flags, 'hcl2-strict': flags['hcl2-strict'] && sources.length === paths.length };
  const jobs = sources.flatMap(({ path, source }) => {
    const { job, submission, diagnostics } = examine(source, reading, beside(source, declared, given), checks);
    problems.push(...diagnostics);
    return job ? [named(path, { job, submission, warnings: diagnostics })] : [];
  });
  problems.push(...clashesAmong(jobs));
  if (problems.some(isError)) throw refusal(problems);
  return jobs;
}

function beside(source: SourceFile, declared: readonly string[], given: Given): Given {
  const own = variablesOfJobFile(source);
  return { ...given, declaredElsewhere: declared.filter((name) => !own.includes(name)) };
}

const identityOf = ({ ID, Namespace, Region }: WrittenJob, { namespace, region }: Flags): string =>
  JSON.stringify([Region || region || '', Namespace || namespace || DEFAULT_NAMESPACE, ID]);

const clashesAmong = (jobs: readonly JobFromFile[]): Diagnostic[] =>
  jobs.flatMap((each) => {
    const first = jobs.find(({ identity }) => identity === each.identity);
    if (!first || first === each) return [];
    const summary = printable(`Job "${each.job.ID}" is in both ${first.name} and ${each.name}`);
    return [{ severity: 'error', summary, detail: 'The second would replace the first.' }];
  });

function asDiagnostic(error: unknown): Diagnostic {
  if (!(error instanceof UserError)) throw error;
  return { severity: 'error', summary: error.message.replace(/\.$/, ''), detail: error.why ?? '' };
}

const isError = ({ severity }: Diagnostic): boolean => severity === 'error';

function refusal(problems: readonly Diagnostic[]): UserError {
  const errors = withoutRepeats(problems).filter(isError);
  return new UserError(`The job files have ${plural(errors.length, 'error')}.`, {
    code: 'invalid',
    why: `\n${formatDiagnostics(problems)}`,
    next: '\nNothing was submitted.',
  });
}
