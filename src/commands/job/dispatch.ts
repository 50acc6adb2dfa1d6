import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { readBinaryFile } from '../../cli/files/source-file.ts';
import { parseAssignments } from '../../cli/flags/assignments.ts';
import { jobArg, repeatable } from '../../cli/flags/common-inputs.ts';
import { RolloutCommand, rolloutFlags, waitFlag } from '../../cli/rollout-command.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import { dispatchJob } from '../../client/jobs/launches.ts';
import { type FoundJob, resolveJob } from '../../client/lookup/resolve.ts';
import { keyOfJob } from '../../model/record.ts';
import { dispatchCommand } from '../../render/jobs/dispatch.ts';
import { fields } from '../../render/text/layout.ts';
import { formatId } from '../../render/text/view.ts';

export default class JobDispatch extends RolloutCommand<typeof JobDispatch> {
  static override summary = 'Launch a child of a parameterized job, and follow it until it has started';
  static override examples = [
    '<%= config.bin %> job dispatch -meta who=world greet',
    '<%= config.bin %> job dispatch -wait -meta month=May report > may.csv',
    'tar c site | <%= config.bin %> job dispatch -idempotency-token release-7 publish -',
  ];
  static override args = {
    job: jobArg,
    payload: Args.string({ description: 'A file of up to 16 KiB for the job, or - for standard input' }),
  };
  static override flags = {
    ...rolloutFlags,
    wait: waitFlag,
    meta: Flags.string({
      ...repeatable,
      helpValue: 'KEY=VALUE',
      summary: 'A parameter that the job asks for or allows',
    }),
    'idempotency-token': Flags.string({ summary: 'Launch nothing if a child with this token exists' }),
    'id-prefix-template': Flags.string({ summary: "Text to put in the child's id" }),
    priority: Flags.integer({ min: 1, summary: "The child's priority (default: the job's)" }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const request = {
      meta: parseAssignments('meta', flags.meta ?? []),
      payload: args.payload === undefined ? undefined : await readBinaryFile(args.payload, 'payload'),
      idempotencyToken: flags['idempotency-token'],
      idPrefix: flags['id-prefix-template'],
      priority: flags.priority,
    };
    const { record } = await resolveJob(this.api, args.job);
    if (flags.wait && record.Periodic && record.ParameterizedJob) throw this.#neverEnds(record);
    const parent = keyOfJob(record);
    const result = await dispatchJob(this.api, parent, request).catch(async (error: unknown) => {
      throw error instanceof UserError ? await this.#withUsage(error, record) : error;
    });
    const { DispatchedJobID, EvalID } = result;
    this.follower.print(
      fields({
        'Dispatched Job ID': printable(DispatchedJobID),
        'Evaluation ID': EvalID ? formatId(EvalID, flags) : undefined,
      }),
    );
    if (!EvalID) {
      const why =
        record.Periodic || !request.idempotencyToken
          ? 'the child waits for its schedule'
          : 'that token has launched this child before';
      this.note(`Nothing starts now: ${why}.`);
      if (!flags.wait) return;
    }
    if (flags.detach) return;
    this.follower.print('');
    const child = readJob(this.api, { ID: DispatchedJobID, Namespace: parent.Namespace });
    await this.follow(
      this.api,
      child.then((job) => ({ job, evalId: EvalID })),
    );
  }

  #neverEnds(job: FoundJob): UserError {
    return new UserError(printable(`-wait needs a job that ends, and each child of "${job.ID}" is a periodic job.`), {
      code: 'invalid',
      next: `Nothing was dispatched. Leave out -wait, and then: ${this.suggestFor(job)('job periodic force', ['-wait'], 'CHILD')}`,
    });
  }

  /** The cluster says what was wrong with the meta or the payload, but not what would be right. */
  async #withUsage(error: UserError, stub: FoundJob): Promise<UserError> {
    if (!stub.ParameterizedJob || !/\b(meta(data)? keys|payload)\b/i.test(error.message)) return error;
    const { ID, ParameterizedJob } = await readJob(this.api, stub);
    const optional = ParameterizedJob?.MetaOptional ?? [];
    const next = [
      `Use: ${dispatchCommand(ID, ParameterizedJob, this.suggestFor(stub))}`,
      ...(optional.length > 0 ? [printable(`It also allows -meta for: ${optional.join(', ')}`)] : []),
    ];
    return new UserError(error.message, { ...error, next: next.join('\n') });
  }
}
