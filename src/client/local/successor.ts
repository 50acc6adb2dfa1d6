import { existsSync, readFileSync, statSync } from 'node:fs';
import { VERSION } from '../../base/version.ts';
import type { Home } from '../../model/cluster/home.ts';
import type { SuccessorNote } from '../../model/cluster/local-cluster.ts';

/** After this, whoever asked for the succession is taken to have gone. */
const NOTE_LASTS_MS = 60_000;

/** What an agent that made way said of the next one. Any command, however old, then launches that one. */
export function awaitedSuccessor({ successorNote }: Home): SuccessorNote | undefined {
  try {
    const note: SuccessorNote = JSON.parse(readFileSync(successorNote, 'utf8'));
    const isFresh = Date.now() - statSync(successorNote).mtimeMs < NOTE_LASTS_MS;
    return isFresh && note.Command.every((path) => existsSync(path)) ? note : undefined;
  } catch {
    return undefined;
  }
}

/** On the usual path this reads one small file, and asks the agent nothing. */
export async function ensureAgentIsCurrent(home: Home, announce: (text: string) => void): Promise<void> {
  if ((lastVersionIn(home) ?? VERSION) === VERSION) return;
  await (await import('./replace-agent.ts')).replaceOlderAgent(home, announce);
}

function lastVersionIn({ versionNote }: Home): string | undefined {
  try {
    return readFileSync(versionNote, 'utf8');
  } catch {
    return undefined;
  }
}
