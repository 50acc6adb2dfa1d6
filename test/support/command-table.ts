import { readFileSync } from 'node:fs';

const page = readFileSync(new URL('../../docs/compatibility.md', import.meta.url), 'utf8');

/** An item is a command, or a topic followed by commands of it. */
function commandsIn(item: string) {
  const [, topic, rest] = /^`(.+)`(?: (.+))?$/.exec(item);
  return rest?.split(', ').map((command) => `${topic} ${command}`) ?? [topic];
}

/** The table of Nomad's commands in docs/compatibility.md, with a row for each. */
export const COMMAND_TABLE = page
  .split(/^#+ /m)
  .find((section) => section.startsWith('Commands\n'))
  .split('\n')
  .filter((line) => line.startsWith('| `'))
  .map((line) => line.slice(2, -2).split(' | '))
  .flatMap(([items, onOurAgent, inOurCli]) =>
    items
      .split('<br>')
      .flatMap(commandsIn)
      .map((command) => ({ command, onOurAgent, inOurCli })),
  );
