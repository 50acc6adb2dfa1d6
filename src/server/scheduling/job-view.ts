import type { JobKey } from '../../model/record.ts';
import { jobKey } from '../../model/record.ts';
import { csiVolumeKey } from '../../model/volumes/csi-volume.ts';
import type { CsiView } from '../../scheduler/placement/csi-users.ts';
import type { JobView } from '../../scheduler/plan.ts';
import type { State } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { latestDeployment } from '../deployments/deployments.ts';
import { schedulerConfigOf } from './config.ts';
import { atlasOf } from './standing-atlas.ts';
import { ledgerWithout } from './standing-ledger.ts';

/** `job` is the stored one, unless a plan is being tried for another. */
export function jobView(state: State, key: JobKey, job = state.jobs.get(jobKey(key))): JobView {
  const allocations = state.allocations.find({ job: jobKey(key) }).map((allocation) => withJob(state, allocation));
  const usesVolumes = job?.TaskGroups.some(({ Volumes }) => Volumes);
  const atlas = atlasOf(state);
  return {
    job,
    allocations,
    deployment: latestDeployment(state, key),
    nodes: atlas.nodes,
    atlas,
    ledgerOfOthers: () => ledgerWithout(allocations, state),
    occupants: () =>
      state.allocations.find({ ended: false }).map((each) => (usesVolumes ? withJob(state, each) : each)),
    allocationsOn: (node) => state.allocations.find({ node, ended: false }).map((each) => withJob(state, each)),
    config: schedulerConfigOf(state),
    volumes: {
      dynamic: (id) => state.hostVolumes.get(id),
      claims: state.volumeClaims.find({ job: jobKey(key) }),
      csi: csiView(state),
    },
  };
}

export const csiView = (state: State): CsiView => ({
  volume: (key) => state.csiVolumes.get(csiVolumeKey(key)),
  claims: () => state.csiClaims.find().map((claim) => ({ ...claim, claimant: state.allocations.get(claim.AllocID) })),
});
