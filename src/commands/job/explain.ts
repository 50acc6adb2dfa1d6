import { statSync } from 'node:fs';
import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { didYouMean, printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { isUrl } from '../../cli/files/download.ts';
import { STANDARD_INPUT } from '../../cli/files/source-file.ts';
import { type FitHint, fitHint } from '../../cli/jobs/fit-hint.ts';
import { jobFileFlagsBesideJson, loadJobFile, readingBesideJson, warnOf } from '../../cli/jobs/job-file.ts';
import { explainStoredJob, explainWrittenJob } from '../../client/explain/explain.ts';
import { apiForJob } from '../../client/jobs/submit-job.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { keyOfJob } from '../../model/record.ts';
import type { Explanation } from '../../model/scheduling/explanation.ts';
import { formatExplanation } from '../../render/scheduling/explanation.ts';
import { USUAL, WHOLE } from '../../render/scheduling/verdicts.ts';
import { systemClock } from '../../system/clock.ts';

export default class JobExplain extends ApiCommand<typeof JobExplain> {
  static override summary = 'Say where a job can run, what each node has against it, and what it waits for';
  static override description = 'It only reads. Given a file, it explains the job as if the file had been submitted.';
  static override examples = [
    '<%= config.bin %> job explain web',
    '<%= config.bin %> job explain -group api -verbose web.nomad.hcl',
  ];
  static override args = {
    job: Args.string({ required: true, description: 'A job, the start of its id, or a job file, its URL, or -' }),
  };
  static override flags = {
    ...jobFileFlagsBesideJson,
    json: Flags.boolean({ summary: 'Print the explanation as JSON, with every node' }),
    group: Flags.string({ summary: 'Explain only this group' }),
    verbose: Flags.boolean({ summary: 'Name every node and allocation' }),
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const { whole, hint } = await this.#explain();
    const explanation = flags.group === undefined ? whole : narrowed(whole, flags.group);
    if (flags.json) return this.printJson(explanation);
    this.print(
      formatExplanation(explanation, {
        now: systemClock.now(),
        detail: flags.verbose ? WHOLE : USUAL,
        suggest: this.suggestFor(explanation),
        canAddNodes: await isLocalCluster(flags.address),
        cure: await hint?.cure(),
      }),
    );
  }

  async #explain(): Promise<{ whole: Explanation; hint?: FitHint }> {
    const { args, flags } = this.input;
    const hasFileFlags = flags.hcl1 || flags['json-file'] || flags.var || flags['var-file'];
    if (!hasFileFlags && !namesFile(args.job)) {
      return { whole: await explainStoredJob(this.api, keyOfJob((await resolveJob(this.api, args.job)).record)) };
    }
    const reading = readingBesideJson(flags);
    const { job, warnings } = await loadJobFile(args.job, reading, { beyondNomad: 'warning' });
    warnOf([{ warnings }], (text) => this.note(text));
    const api = apiForJob(this.api, job);
    const hint = fitHint(api, job, { ...reading, file: args.job }, this.suggest);
    return { whole: await explainWrittenJob(api, job).catch(hint.rethrow), hint };
  }
}

/** A bare word is a job even if a file has that name, since a program is often called what its job is. */
function namesFile(word: string): boolean {
  if (word === STANDARD_INPUT || isUrl(word) || /^\.{0,2}\/|\.(hcl|nomad|json)$/.test(word)) return true;
  try {
    return /[./]/.test(word) && statSync(word).isFile();
  } catch {
    return false;
  }
}

function narrowed(explanation: Explanation, group: string): Explanation {
  const Groups = explanation.Groups.filter(({ Name }) => Name === group);
  if (Groups.length > 0) return { ...explanation, Groups };
  const names = explanation.Groups.map(({ Name }) => Name);
  throw new UserError(printable(`Job "${explanation.JobID}" has no group "${group}".${didYouMean(group, names)}`), {
    code: 'not-found',
    why: printable(`Its groups are: ${names.join(', ')}`),
  });
}
