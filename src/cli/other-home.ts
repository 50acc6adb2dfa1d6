import { UserError } from '../base/errors.ts';
import { quoteWord } from '../base/words.ts';
import { defaultTarget } from '../client/contexts/target.ts';
import { currentHome } from '../client/local/home.ts';
import { LOCAL_CONTEXT } from '../model/cluster/context.ts';
import type { Home } from '../model/cluster/home.ts';

/** `cluster` commands ignore contexts. Whoever has switched to a rehearsal and ends it must not lose their own cluster. */
export function assertNoOtherHomeIsCurrent(home: Home): void {
  if (process.env.NOMADISH_HOME) return;
  const { context, home: other } = defaultTarget() ?? {};
  if (!other || currentHome(other).folder === home.folder) return;
  throw new UserError(
    `This would act on ${home.folder}, but the current context is "${context}". Nothing was changed.`,
    {
      code: 'conflict',
      next: `For "${context}": run it with NOMADISH_HOME=${quoteWord(other)}\nFor your own cluster: nomadish context use ${LOCAL_CONTEXT}`,
    },
  );
}
