// Changes to the named contexts.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { quoteWord } from '../../base/words.ts';
import { type Context, isContextName, LOCAL_CONTEXT } from '../../model/cluster/context.ts';
import { headersFor } from '../api/endpoint.ts';
import { currentHome } from '../local/home.ts';
import { changeContexts, contextNamed } from './context-file.ts';
import { targetEndpoint } from './target.ts';

const SECRETS = ['token', 'http-auth'] as const;
const PATHS: readonly string[] = ['home', 'ca-cert', 'ca-path', 'client-cert', 'client-key'];

/** With `isUpdate`, settings that are not given stay, and one that is given as empty goes. */
export async function saveContext(name: string, given: Context, { isUpdate }: { isUpdate: boolean }): Promise<void> {
  assertNotBuiltIn(name);
  if (!isContextName(name))
    throw invalid(`"${name}" cannot name a context.`, 'Use up to 64 letters, digits, dots, dashes and underscores.');
  await changeContexts((contexts) => {
    if (!isUpdate && contexts.named.has(name))
      throw new UserError(`There is a context "${name}" already.`, {
        code: 'conflict',
        next: 'To change it, add -update.',
      });
    const before = isUpdate ? contextNamed(contexts, name) : {};
    const context = tidied({ ...before, ...given });
    assertUsable(context);
    for (const secret of SECRETS) {
      if (!before[secret] || given[secret] !== undefined || placeOf(context) === placeOf(before)) continue;
      throw invalid(
        `The ${secret} of "${name}" is for ${placeOf(before)}, and is not sent elsewhere.`,
        `Give -${secret} too, or -${secret} '' for none.`,
      );
    }
    return { ...contexts, named: new Map(contexts.named).set(name, context) };
  });
}

export const useContext = (name: string): Promise<void> =>
  changeContexts((contexts) => {
    contextNamed(contexts, name);
    return { ...contexts, current: name };
  });

/** The current one is refused, since commands would go to another cluster without a word. */
export async function removeContext(name: string): Promise<void> {
  assertNotBuiltIn(name);
  await changeContexts((contexts) => {
    contextNamed(contexts, name);
    if (contexts.current === name)
      throw invalid(
        `"${name}" is the current context.`,
        `First choose another, as with: nomadish context use ${LOCAL_CONTEXT}`,
      );
    return { ...contexts, named: new Map([...contexts.named].filter(([each]) => each !== name)) };
  });
}

const invalid = (message: string, next: string): UserError => new UserError(message, { code: 'invalid', next });

const placeOf = ({ address, home }: Context): string | undefined => address ?? home;

function assertNotBuiltIn(name: string): void {
  if (name === LOCAL_CONTEXT)
    throw invalid(`The context "${name}" is built in, and cannot be changed.`, 'Choose another name.');
}

/** A context is used from any folder. */
const tidied = (context: Context): Context =>
  Object.fromEntries(
    Object.entries(context)
      .filter(([, value]) => value)
      .map(([setting, value]) => [setting, PATHS.includes(setting) ? resolve(String(value)) : value]),
  );

/** It reads the certificates, but asks no cluster. */
function assertUsable(context: Context): void {
  const { address, home, token } = context;
  if (Boolean(address) === Boolean(home))
    throw invalid(
      'A context leads to one cluster.',
      'Give either -address, or -home for the folder of a local cluster.',
    );
  headersFor(token);
  if (address && URL.canParse(address) && new URL(address).username + new URL(address).password)
    throw invalid(
      'An address cannot hold a user or a password.',
      'Give a token with -token, or what a proxy asks for with -http-auth.',
    );
  if (address) targetEndpoint(context);
  if (home && !existsSync(currentHome(home).privateFolder))
    throw invalid(
      `There is no local cluster in ${home}.`,
      `Make one with: NOMADISH_HOME=${quoteWord(home)} nomadish cluster up`,
    );
}
