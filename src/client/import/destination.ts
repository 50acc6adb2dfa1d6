// The home that a copy goes to. It gets all of the copy at once, or stays as it was.

import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemCodeOf, UserError } from '../../base/errors.ts';
import type { Home } from '../../model/cluster/home.ts';
import { rehearsalIn } from '../contexts/rehearsal.ts';
import { currentHome, isOrdinary, unusableHome } from '../local/home.ts';
import { bringDown } from '../local/local-cluster.ts';

const DRAFT_PREFIX = '.importing-';
const NAME_ANOTHER = 'Name a new folder, as in: nomadish cluster import ./rehearsal';

export function assertMayImportInto(home: Home, { replace }: { readonly replace: boolean }): void {
  if (isOrdinary(home)) {
    throw new UserError(`${home.folder} is the home of the ordinary local cluster, and a copy needs its own.`, {
      code: 'invalid',
      next: NAME_ANOTHER,
    });
  }
  const earlier = rehearsalIn(home);
  if (earlier && !replace) {
    throw new UserError(`${home.folder} already holds a rehearsal of ${earlier.Source}.`, {
      code: 'conflict',
      next: 'To discard it for a fresh copy, add -replace.',
    });
  }
  if (!earlier && [home.privateFolder, home.allocationsFolder, home.volumesFolder].some(hasContents)) {
    throw new UserError(`${home.folder} holds a local cluster, and only a rehearsal can be replaced.`, {
      code: 'conflict',
      next: NAME_ANOTHER,
    });
  }
}

const hasContents = (folder: string): boolean => existsSync(folder) && readdirSync(folder).length > 0;

/** Has `fill` make the state in a draft home, which no agent reads, and then moves it into place. */
export async function fillAtOnce(
  home: Home,
  choices: { readonly replace: boolean },
  fill: (draft: Home) => Promise<void>,
): Promise<void> {
  const wasThere = existsSync(home.folder);
  let draft: Home | undefined;
  try {
    draft = newDraftIn(home);
    await fill(draft);
    assertMayImportInto(home, choices);
    if (rehearsalIn(home)) {
      await bringDown(home);
      renameSync(home.privateFolder, join(draft.folder, 'replaced'));
    }
    renameSync(draft.privateFolder, home.privateFolder);
  } catch (cause) {
    throw cause instanceof UserError || !systemCodeOf(cause) ? cause : unusableHome(home, cause);
  } finally {
    if (draft) rmSync(draft.folder, { recursive: true, force: true });
    if (draft && !wasThere && !hasContents(home.folder)) rmdirSync(home.folder);
  }
}

function newDraftIn(home: Home): Home {
  mkdirSync(dirname(home.folder), { recursive: true });
  mkdirSync(home.folder, { recursive: true, mode: 0o700 });
  // An import that was killed leaves one.
  for (const name of readdirSync(home.folder).filter((each) => each.startsWith(DRAFT_PREFIX)))
    rmSync(join(home.folder, name), { recursive: true, force: true });
  const draft = currentHome(mkdtempSync(join(home.folder, DRAFT_PREFIX)));
  mkdirSync(draft.privateFolder, { mode: 0o700 });
  return draft;
}
