import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { Api } from '../../client/api/api.ts';
import { readFitReport, supply } from '../../client/local/fit.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import { fitQuestion, formatFit, formatObstacles, formatSupplied } from '../../render/scheduling/fit.ts';
import { confirm } from '../prompt.ts';

interface Consent {
  readonly yes: boolean;
  note(text: string): void;
}

/** The first step of `job run -fit`. Gives the refusal, and adds nothing, if the job would still find no place. */
export async function fitBeforeRun(api: Api, job: WrittenJob, consent: Consent): Promise<UserError | undefined> {
  const report = await readFitReport(api, [job]);
  const obstacles = report.Jobs.flatMap(({ Obstacles }) => Obstacles);
  if (obstacles.length > 0) {
    return new UserError(printable(`Job "${job.ID}" expects what this machine cannot supply.`), {
      code: 'conflict',
      why: formatObstacles(obstacles),
      next: 'Nothing was changed.',
    });
  }
  const text = formatFit(report);
  if (text) consent.note(`${text}\n`);
  if (report.Additions.length === 0) return undefined;
  await confirm(fitQuestion(report, api.endpoint.name), consent);
  await supply(api, report);
  consent.note(`${formatSupplied(report)}\n`);
  return undefined;
}
