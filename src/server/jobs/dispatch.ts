import { UserError } from '../../base/errors.ts';
import { SECOND } from '../../base/time.ts';
import type { Job } from '../../jobspec/types.ts';
import { awaitsDispatch, type DispatchResult, LARGEST_PAYLOAD_BYTES } from '../../model/jobs/launch.ts';
import { type JobKey, jobKey, keyOfJob, type StringMap, shortId } from '../../model/record.ts';
import { jobByKey } from '../lookups.ts';
import { requestEvaluation } from '../scheduling/evaluations.ts';
import type { Server } from '../server.ts';
import { putVersion } from './versions.ts';

export interface Dispatch {
  readonly meta: StringMap;
  readonly payload: Buffer;
  /** A second dispatch with the same token gives the first one's job. */
  readonly idempotencyToken?: string;
  /** Goes into the child's id. */
  readonly idPrefix?: string;
  readonly priority?: number;
}

export const dispatchJob = (server: Server, key: JobKey, dispatch: Dispatch): Promise<DispatchResult> =>
  server.write('JobRegistered', (tx) => {
    const parent = jobByKey(tx, key);
    const complaints = [...complaintsAbout(dispatch, parent)];
    if (complaints.length > 0) throw new UserError(complaints.join('\n'), { code: 'invalid' });
    const { meta, payload, idempotencyToken, idPrefix, priority } = dispatch;

    const [earlier] = idempotencyToken ? tx.jobs.find({ parent: jobKey(key), dispatch_token: idempotencyToken }) : [];
    if (earlier) return { ...about(earlier), EvalID: '', EvalCreateIndex: 0, Index: earlier.ModifyIndex };

    const ID = [`${parent.ID}/dispatch`, idPrefix, Math.floor(tx.now / SECOND), shortId(tx.newId())]
      .filter(Boolean)
      .join('-');
    const child = putVersion(tx, {
      ...parent,
      ID,
      Name: ID,
      ParentID: parent.ID,
      Dispatched: true,
      DispatchIdempotencyToken: idempotencyToken ?? '',
      Priority: priority ?? parent.Priority,
      Meta: Object.keys(meta).length > 0 ? { ...parent.Meta, ...meta } : parent.Meta,
      Payload: payload.length > 0 ? payload.toString('base64') : null,
    });
    const evaluation = child.Periodic ? undefined : requestEvaluation(tx, keyOfJob(child), 'job-register');
    return {
      ...about(child),
      EvalID: evaluation?.ID ?? '',
      EvalCreateIndex: evaluation?.CreateIndex ?? 0,
      Index: tx.index,
    };
  });

const about = ({ ID, CreateIndex }: Job): Pick<DispatchResult, 'DispatchedJobID' | 'JobCreateIndex'> => ({
  DispatchedJobID: ID,
  JobCreateIndex: CreateIndex,
});

/** In Nomad's words. */
function* complaintsAbout({ meta, payload, idPrefix = '', priority = 1 }: Dispatch, job: Job): Generator<string> {
  const wants = job.ParameterizedJob;
  if (!wants || !awaitsDispatch(job)) return yield `Specified job "${job.ID}" is not a parameterized job`;
  if (job.Stop) return yield `Specified job "${job.ID}" is stopped`;

  if (wants.Payload === 'required' && payload.length === 0)
    yield 'Payload is not provided but required by parameterized job';
  if (wants.Payload === 'forbidden' && payload.length > 0) yield 'Payload provided but forbidden by parameterized job';
  if (payload.length > LARGEST_PAYLOAD_BYTES)
    yield `Payload exceeds maximum size; ${payload.length} > ${LARGEST_PAYLOAD_BYTES}`;

  const allowed = [...(wants.MetaRequired ?? []), ...(wants.MetaOptional ?? [])];
  const unpermitted = Object.keys(meta).filter((name) => !allowed.includes(name));
  const missing = (wants.MetaRequired ?? []).filter((name) => !Object.hasOwn(meta, name));
  if (unpermitted.length > 0) yield `Dispatch request included unpermitted metadata keys: [${unpermitted.join(' ')}]`;
  if (missing.length > 0) yield `Dispatch did not provide required meta keys: [${missing.join(' ')}]`;

  if (priority > 100) yield 'job priority must be between [1, 100]';
  if (/[\s\p{Cc}]/u.test(idPrefix)) yield 'The id prefix may hold no space or control character';
}
