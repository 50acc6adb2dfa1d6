import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import type { Api } from '../../src/client/api/api.ts';
import { listCluster } from '../../src/client/events.ts';
import { Controller, type Setting } from '../../src/dashboard/controller.ts';
import { frameOf, isTooSmall } from '../../src/dashboard/frame.ts';
import { rendered } from '../../src/dashboard/terminal/app.tsx';
import { KeyReader } from '../../src/dashboard/terminal/keys.ts';
import { suggestWith } from '../../src/render/text/shell.ts';
import { systemClock } from '../../src/system/clock.ts';
import type { CliOptions } from './cli.ts';
import { inTerminal, type TerminalOptions } from './terminal.ts';

/** The built dashboard in a pseudo-terminal, once it has drawn itself. */
export async function dashboardOn(cluster: { options: CliOptions }, args: string[] = [], more: TerminalOptions = {}) {
  const env = { ...cluster.options.env, ...more.env };
  const terminal = inTerminal(['dashboard', ...args], { ...cluster.options, ...more, env });
  await terminal.shows('? help');
  return terminal;
}

export const subject = {
  name: 'the test',
  suggestFor: ({ Namespace }) => suggestWith(['', 'default'].includes(Namespace) ? [] : ['-namespace', Namespace]),
};

/** The whole dashboard but the terminal, in this process. `session` can also open a page of the test's own. */
export async function dashboardOver(api: Api, setting: Partial<Setting> = {}) {
  const size = { columns: 80, rows: 24 };
  const bugs: unknown[] = [];
  const host = {
    redraw() {},
    suspend() {},
    lendTerminal: (borrower) => borrower(),
    quit: (bug) => bugs.push(bug),
    get isHidden() {
      return isTooSmall(size);
    },
  };
  const first = setting.first ?? (await listCluster(api));
  const session = new Controller({ api, first, subject, clock: systemClock, ...setting }, host);
  session.follow(first);
  onTestFinished(() => {
    session.close();
    expect(bugs.filter(Boolean)).toEqual([]);
  });
  const screen = (): string =>
    stripVTControlCharacters(rendered(frameOf(session, size)).join('\n')).replace(/ +$/gm, '');
  return {
    session,
    size,
    screen,
    shows: (pattern: RegExp | string) => expect.poll(screen).toMatch(pattern),
    async type(keys: string): Promise<void> {
      for (const input of new KeyReader().read(keys, { isLast: true })) {
        session.take(input);
        await new Promise(setImmediate);
      }
    },
  };
}
