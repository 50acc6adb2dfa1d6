import { runNomad } from '../support/nomad-program.ts';

/** Help asks no agent. */
const env = { NOMAD_ADDR: 'unix:///dev/null/no-agent' };

/** It is a command, though it also has one beneath it. */
const ALSO_A_TOPIC = 'monitor';

/** Each command that `nomad -help` leads to, with the flags that its own help lists. */
export async function commandsOfNomad(path: string[] = []): Promise<[string, string[]][]> {
  const { text } = await runNomad([...path, '-help'], { env });
  const [page, ...lists] = text.split(/^(?:Subcommands|Common commands|Other commands):$/m);
  const names = [...lists.join('').matchAll(/^ {4}([a-z][\w-]*) +\S/gm)].map(([, name]) => name);
  const flags = [...page.matchAll(/^ {1,3}--?([a-zA-Z][\w-]*)/gm)].map(([, name]) => name);
  const found: [string, string[]][] = names.length === 0 || path[0] === ALSO_A_TOPIC ? [[path.join(' '), flags]] : [];
  const walk = async () => {
    for (let name = names.shift(); name; name = names.shift()) found.push(...(await commandsOfNomad([...path, name])));
  };
  await Promise.all(path.length === 0 ? [walk(), walk()] : [walk()]);
  return found;
}
