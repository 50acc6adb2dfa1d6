import { UserError } from '../base/errors.ts';
import { unless } from '../client/api/unless.ts';
import { listCluster } from '../client/events.ts';
import { paragraphs } from '../render/text/layout.ts';
import { systemClock } from '../system/clock.ts';
import { Controller, type Host, type Setting } from './controller.ts';
import { headerLines } from './header.ts';
import { allocatedElsewhere, NOTHING } from './model/capacity.ts';

/** A view as plain lines, for when there is no terminal. Nothing is cut short, and nothing is measured. */
export async function snapshotOf(setting: Omit<Setting, 'first' | 'clock'>): Promise<string> {
  const bugs: unknown[] = [];
  const host: Host = {
    redraw() {},
    suspend() {},
    lendTerminal: (borrower) => borrower(),
    quit: (bug) => bugs.push(bug),
  };
  const first = await listCluster(setting.api);
  const controller = new Controller({ ...setting, first, clock: systemClock }, host);
  try {
    const [elsewhere = NOTHING] = await Promise.all([
      unless('forbidden', allocatedElsewhere(setting.api, controller.signal)),
      controller.settled(),
    ]);
    if (bugs.length > 0) throw bugs[0];
    if (controller.message?.content instanceof UserError) throw controller.message.content;
    const now = systemClock.now();
    const header = headerLines({ ...controller.heading, elsewhere }, 0, now);
    return paragraphs(header.join('\n'), controller.pages[0]?.print?.(now));
  } finally {
    controller.close();
  }
}
