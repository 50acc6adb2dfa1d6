import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { NodeVerdict, StorageFault } from '../../model/scheduling/explanation.ts';
import { ruleBehind } from '../../model/volumes/csi-obstacle.ts';
import { type CsiVolumeKey, csiVolumeKey } from '../../model/volumes/csi-volume.ts';
import { listOf, printable, wrap } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';

const MOST_VOLUMES_NAMED = 10;

/** What to do about the CSI volumes that keep a group from the nodes which are nearest to fitting. */
export function storageAdvice(verdicts: readonly NodeVerdict[], suggest: Suggest, { canFit = false } = {}): string[] {
  const faultsOf = ({ Failed }: NodeVerdict): StorageFault[] => Failed.flatMap(({ Storage }) => Storage ?? []);
  const concerned = verdicts.filter((each) => faultsOf(each).length > 0);
  const fewest = Math.min(...concerned.map(({ Failed }) => Failed.length));
  const nearest = concerned.filter(({ Failed }) => Failed.length === fewest);
  const faults = nearest.flatMap(faultsOf).filter(({ Kind }) => !(canFit && Kind === 'missing volume'));
  return [...new Set(faults.flatMap((fault) => adviceOn(fault, suggest)))];
}

function adviceOn(fault: StorageFault, suggest: Suggest): string[] {
  const { Kind, ID, HolderJobID } = fault;
  switch (Kind) {
    case 'missing volume':
      return [`See the volumes that there are with: ${suggest('volume status', ['-type', 'csi'])}`];
    case 'missing plugin':
      return [`Run the job of plugin "${printable(ID)}" there. See which run with: ${suggest('plugin status')}`];
    case 'plugin':
      return [`See how the plugin is with: ${suggest('plugin status', ['-verbose'], ID)}`];
    case 'limit':
      return [`See the volumes in use with: ${suggest('volume status', ['-type', 'csi'])}`];
    case 'volume':
      return [`See the volume with: ${suggest('volume status', ID)}`];
    case 'claim':
      return [
        ...(HolderJobID ? [`Free the volume with: ${suggest('job stop', HolderJobID)}`] : []),
        `See its claims with: ${suggest('volume status', ID)}`,
      ];
    case 'own claim':
    case 'earlier claim':
    case 'canary':
      return [wrap(printable(ruleBehind(fault) ?? ''), 78, 0)];
  }
}

/** For the job of a plugin that is stopped while these volumes are claimed. */
export const formatAbandonedVolumes = (jobId: string, volumes: readonly CsiVolumeKey[]): string =>
  warning(
    `"${jobId}" runs the plugin of volumes that are in use: ${namesOf(volumes)}.`,
    'They cannot be unmounted or detached until it runs again, and tasks may lose access to them.',
  );

/** For a cluster that is about to be destroyed, and its claims with it. */
export const formatAttachedVolumes = (volumes: readonly CsiVolumeKey[]): string =>
  warning(
    `these CSI volumes are in use, and may stay attached in their storage: ${namesOf(volumes)}.`,
    'Their data is kept. To have them detached, first stop the jobs that use them.',
  );

const warning = (...sentences: string[]): string => wrap(printable(`Warning: ${sentences.join(' ')}`), 80, 0);

const namesOf = (volumes: readonly CsiVolumeKey[]): string =>
  listOf(
    volumes.map((each) => (each.Namespace === DEFAULT_NAMESPACE ? each.ID : csiVolumeKey(each))).sort(),
    MOST_VOLUMES_NAMED,
  );
