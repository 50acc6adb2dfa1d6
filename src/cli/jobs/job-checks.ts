import type { Diagnostic, Range } from '../../hcl/diagnostic.ts';
import type { Body } from '../../hcl/document.ts';
import { absentFunctionWarnings } from '../../jobspec/absent-functions.ts';
import { checkBeyondNomad } from '../../jobspec/check-beyond-nomad.ts';
import { completeJob } from '../../jobspec/complete.ts';
import type { JobFile } from '../../jobspec/from-hcl.ts';
import { formatPath, type Problem } from '../../jobspec/problem.ts';
import { job as jobBlock } from '../../jobspec/schema/job.ts';
import type { Job } from '../../jobspec/types.ts';
import { checkFields, validateJob } from '../../jobspec/validate.ts';
import { unsupportedIn } from '../../model/jobs/unsupported.ts';
import { meshWarnings } from '../../model/services/mesh-limits.ts';

export interface Checks {
  /** How to treat a mistake that Nomad would accept. */
  readonly beyondNomad: Problem['severity'];
  /** Whether to include the warnings that a cluster would answer with. */
  readonly withNomadWarnings?: boolean;
  /** Whether to warn of what the local cluster would refuse to run, or would run without. */
  readonly withLocalLimits?: boolean;
}

/** What is wrong with a job, beyond what reading it found. Of a file with errors, it checks the part that was read. */
export function checkJobFile(file: JobFile, checks: Checks): Diagnostic[] {
  const written = file.job ?? file.remains?.job;
  if (!written) return [];
  const job = completeJob(written);
  const problems = [
    ...validateJob(job).filter(({ severity }) => severity === 'error' || checks.withNomadWarnings),
    ...checkBeyondNomad(job).map((problem) =>
      problem.severity === 'error' ? { ...problem, severity: checks.beyondNomad } : problem,
    ),
  ];
  const own = file.remains ? withoutEchoes(problems, job, file, file.remains.body) : problems;
  const isValid = file.job && !own.some(({ severity }) => severity === 'error');
  return [
    ...own.map((problem) => pointInto(file, problem)),
    ...(isValid && checks.withLocalLimits ? localLimits(job) : []),
  ];
}

function pointInto({ locate }: JobFile, { severity, message, path }: Problem): Diagnostic {
  const range = locate(path);
  return { severity, summary: message, detail: range || path.length === 0 ? '' : `At ${formatPath(path)}`, range };
}

function localLimits(job: Job): Diagnostic[] {
  const features = unsupportedIn(job);
  const summary = 'The local cluster would refuse this job, which asks for what is not supported by nomadish';
  const detail = features.map((feature) => `* ${feature}`).join('\n');
  const said = [
    ...(features.length > 0 ? [{ summary, detail }] : []),
    ...[...meshWarnings(job), ...absentFunctionWarnings(job)].map((summary) => ({ summary, detail: '' })),
  ];
  return said.map((each) => ({ severity: 'warning', ...each }));
}

/**
 * What could not be read counts as unset, which makes problems that the file does not have. So a field's own problem
 * is kept only if that field was read, and any other only if the whole block around it was.
 */
function withoutEchoes(problems: readonly Problem[], job: Job, file: JobFile, body: Body): Problem[] {
  const errors = file.diagnostics.filter(({ severity }) => severity === 'error');
  const ofOneField = new Set(
    checkFields(jobBlock, job).flatMap((finding) => (finding ? formatPath(finding.path) : [])),
  );
  return problems.filter(({ path }) => {
    const place = file.locate(path);
    if (!place) return false;
    const { block, isArgument } = surroundings(body, place, body.range);
    const suspect = isArgument && ofOneField.has(formatPath(path)) ? place : block;
    const isUnknown = hasUnknownValue(body, suspect);
    return !isUnknown && !errors.some(({ range }) => range && overlaps(range, suspect));
  });
}

const overlaps = (a: Range, b: Range): boolean => a.file === b.file && a.start <= b.end && b.start <= a.end;

const extentOf = ({ headerRange, body }: Body['blocks'][number]): Range => ({ ...headerRange, end: body.range.end });

function surroundings(body: Body, place: Range, block: Range): { block: Range; isArgument: boolean } {
  const inner = body.blocks.find((each) => overlaps(extentOf(each), { ...place, end: place.start }));
  if (inner) return surroundings(inner.body, place, extentOf(inner));
  return { block, isArgument: body.attributes.some(({ nameRange }) => overlaps(nameRange, place)) };
}

/** The error behind such a value may be far away, at a variable or a local. */
const hasUnknownValue = ({ attributes, blocks }: Body, within: Range): boolean =>
  attributes.some(({ value, valueRange }) => value === undefined && overlaps(valueRange, within)) ||
  blocks.some((each) => overlaps(extentOf(each), within) && hasUnknownValue(each.body, within));
