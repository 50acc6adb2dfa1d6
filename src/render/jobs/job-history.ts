import { sortedEntries } from '../../base/collections.ts';
import type { JobVersion } from '../../model/jobs/job-report.ts';
import type { JobSubmission } from '../../model/jobs/job-requests.ts';
import { type DiffView, formatJobDiff } from '../diff/diff.ts';
import { fields, paragraphs, printable, printableLines, section } from '../text/layout.ts';
import { shellCommand } from '../text/shell.ts';
import { formatTime } from '../text/units.ts';

export interface HistoryView extends DiffView {
  /** Also print each version as JSON. */
  readonly full: boolean;
}

export async function formatHistory(versions: readonly JobVersion[], view: HistoryView): Promise<string> {
  const entries: string[] = [];
  for (const { job, diff } of versions) {
    const facts = fields({
      Version: job.Version,
      Stable: job.Stable,
      'Submit Date': formatTime(job.SubmitTime),
      'Tag Name': job.VersionTag ? printable(job.VersionTag.Name) : undefined,
      'Tag Description': job.VersionTag?.Description ? printable(job.VersionTag.Description) : undefined,
      Diff: diff && `\n${await formatJobDiff(diff, view)}`,
      Full: view.full ? `JSON Job:\n${printableLines(JSON.stringify(job, null, 4))}` : undefined,
    });
    entries.push(facts);
  }
  return paragraphs(...entries);
}

/** What it takes, beside the file itself, to submit the same job again. */
export function formatSubmittedVariables({ Format, VariableFlags, Variables }: JobSubmission): string {
  const hasFile = Variables.trim() !== '';
  const words = [
    ...(Format === 'hcl1' || Format === 'json' ? [`-${Format}`] : []),
    ...(hasFile ? ['-var-file', 'job.vars'] : []),
    ...sortedEntries(VariableFlags).flatMap(([name, value]) => ['-var', `${name}=${value}`]),
  ];
  return paragraphs(
    hasFile && section('Its variable files held this; save it as job.vars:', printableLines(Variables.trimEnd())),
    section(
      'To run it as it was submitted, save it as job.nomad.hcl, then:',
      shellCommand('job', 'run', ...words, 'job.nomad.hcl'),
    ),
  );
}
