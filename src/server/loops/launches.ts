import { jobKey } from '../../model/record.ts';
import { launchChild, planNextLaunch } from '../jobs/periodic.ts';
import { jobByKey } from '../lookups.ts';
import type { Loop } from './runner.ts';

/** Takes the periodic job that is due first. Its child and its next time are one write, so none is lost or doubled. */
export const launchLoop: Loop = {
  name: 'launch',
  cause: 'JobRegistered',
  wakesOn: ['launches'],

  pass(tx) {
    const [next] = tx.launches.find({}, { by: ['due_ms'], limit: 1 });
    if (!next || next.At > tx.now) return next?.At;
    const job = jobByKey(tx, next);
    const wouldOverlap = job.Periodic?.ProhibitOverlap && tx.jobs.has({ parent: jobKey(next), dead: false });
    if (!wouldOverlap) launchChild(tx, job, next.At);
    planNextLaunch(tx, next);
    return undefined;
  },
};
