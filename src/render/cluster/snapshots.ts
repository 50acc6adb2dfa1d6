import { fromTimestamp } from '../../base/time.ts';
import type { Restored, SnapshotSummary } from '../../model/cluster/snapshot.ts';
import { fields, paragraphs, printable, table } from '../text/layout.ts';
import { formatTime } from '../text/units.ts';
import { describeRehearsal } from './rehearsal.ts';

export const formatSnapshot = ({
  CreatedAt,
  Version,
  Home,
  Index,
  Rehearsal,
  Keys,
  Records,
}: SnapshotSummary): string =>
  paragraphs(
    fields({
      Created: formatTime(fromTimestamp(CreatedAt) ?? 0),
      Version: printable(Version),
      Home: printable(Home),
      Index,
      Rehearsal: Rehearsal && describeRehearsal(Rehearsal),
      Keys: Keys.join(', ') || '<none>',
    }),
    table(
      Object.entries(Records).filter(([, count]) => count > 0),
      [
        { title: 'Type', cell: ([name]) => name },
        { title: 'Count', cell: ([, count]) => count },
      ],
    ),
  );

export const formatRestored = ({ KeptIn }: Restored): string =>
  `Snapshot Restored${KeptIn ? `\nThe state that it replaced is kept in ${printable(KeptIn)}` : ''}`;
