import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { beforeEach, expect, test, vi } from 'vitest';
import { targetFlags } from '../../../src/cli/flags/target-flags.ts';
import { contextsPath, readContexts } from '../../../src/client/contexts/context-file.ts';
import { removeContext, saveContext, useContext } from '../../../src/client/contexts/contexts.ts';
import { chooseTarget } from '../../../src/client/contexts/target.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const PROD = { address: 'http://127.0.0.1:1', token: 'prod-secret', namespace: 'shop' };
const OTHER = { NOMAD_ADDR: 'http://127.0.0.1:2', NOMAD_TOKEN: 'other-secret', NOMAD_NAMESPACE: 'other' };
const add = (name, context) => saveContext(name, context, { isUpdate: false });
const update = (name, context) => saveContext(name, context, { isUpdate: true });
const setEnvironment = (variables) => {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
};

beforeEach(async () => {
  for (const name of Object.keys(process.env)) if (name.startsWith('NOMAD')) vi.stubEnv(name, '');
  vi.stubEnv('NOMADISH_HOME', temporaryFolder());
  await add('prod', PROD);
  await useContext('prod');
  return () => vi.unstubAllEnvs();
});

test.each([
  [{}, {}, { ...PROD, context: 'prod' }, []],
  [{ namespace: 'default' }, {}, { ...PROD, namespace: 'default', context: 'prod' }, ['-namespace', 'default']],
  [{ token: 'typed' }, {}, { ...PROD, token: 'typed', context: 'prod' }, []],
  [
    {},
    { NOMAD_TOKEN: 'loose', NOMAD_SKIP_VERIFY: '1', NOMAD_NAMESPACE: 'n' },
    { ...PROD, namespace: 'n', context: 'prod' },
    [],
  ],
  [{ address: 'http://127.0.0.1:3' }, {}, { address: 'http://127.0.0.1:3' }, ['-address', 'http://127.0.0.1:3']],
  [{}, OTHER, { address: OTHER.NOMAD_ADDR, token: 'other-secret', namespace: 'other' }, []],
  [{ context: 'prod' }, OTHER, { ...PROD, context: 'prod' }, ['-context', 'prod']],
  [{ context: 'local' }, OTHER, { context: 'local' }, ['-context', 'local']],
  [{}, { NOMADISH_CONTEXT: 'local', NOMAD_TOKEN: 'loose' }, { context: 'local', token: 'loose' }, []],
  [{ context: 'prod' }, { ...OTHER, NOMADISH_CONTEXT: 'local' }, { ...PROD, context: 'prod' }, ['-context', 'prod']],
])('flags %o with the environment %o', (typed, environment, target, suggested) => {
  setEnvironment(environment);
  expect(chooseTarget(typed)).toEqual(target);
  expect(targetFlags(target)).toEqual(suggested);
});

test.each([
  [{ context: 'prod', address: 'http://127.0.0.1:3' }, {}, 'each name a cluster'],
  [{}, { ...OTHER, NOMADISH_CONTEXT: 'prod' }, 'each name a cluster'],
  [{ context: 'prd' }, {}, 'Did you mean "prod"?'],
  [{ context: 'constructor' }, {}, 'There is no context'],
  [{ context: '' }, {}, 'needs a name'],
])('flags %o with the environment %o are refused', (typed, environment, message) => {
  setEnvironment(environment);
  expect(() => chooseTarget(typed)).toThrow(message);
});

test.each([
  [() => add('prod', PROD), 'already'],
  [() => add('local', PROD), 'built in'],
  [() => add('a b', PROD), 'cannot name'],
  [() => add('a', {}), 'one cluster'],
  [() => add('a', { address: 'example:4646' }), 'not an address'],
  [() => add('a', { address: 'http://me:pw@127.0.0.1:1' }), 'password'],
  [() => add('a', { ...PROD, token: 'a\nb' }), 'line break'],
  [() => add('a', { address: 'https://127.0.0.1:1', 'ca-cert': 'missing.pem' }), 'missing.pem'],
  [() => add('a', { home: temporaryFolder() }), 'no local cluster'],
  [() => update('prod', { address: 'http://127.0.0.1:9' }), 'not sent elsewhere'],
  [() => removeContext('prod'), 'current context'],
  [() => useContext('nope'), 'no context'],
])('a bad change is refused, and leaves nothing behind: %#', async (change, message) => {
  const before = readFileSync(contextsPath(), 'utf8');
  await expect(change()).rejects.toThrow(message);
  expect([readFileSync(contextsPath(), 'utf8'), readdirSync(process.env.NOMADISH_HOME)]).toEqual([
    before,
    ['contexts.json'],
  ]);
});

test('changes made at once are all kept, in a file of the owner alone', async () => {
  await Promise.all([add('a', PROD), add('b', PROD), update('prod', { namespace: '', region: 'eu' })]);
  await removeContext('a');
  expect(Object.fromEntries(readContexts().named)).toEqual({
    b: PROD,
    prod: { ...PROD, namespace: undefined, region: 'eu' },
  });
  expect(statSync(contextsPath()).mode & 0o777).toBe(0o600);
  chmodSync(contextsPath(), 0o644);
  expect(readContexts).toThrow('yours alone');
});

test.each([
  ['{"token": prod-secret', 'not JSON'],
  ['', 'not JSON'],
  ['{"format": 2}', 'format 2'],
  ['{"format": 1, "current": "gone", "contexts": {}}', 'not among'],
  ['{"format": 1, "current": "a", "contexts": {"a": {"token": "prod-secret"}}}', 'either an "address"'],
  ['{"format": 1, "current": "a", "contexts": {"a": {"adress": "x"}}}', 'unknown setting'],
])('a damaged file is named, never quoted, and left as it is: %s', async (text, why) => {
  writeFileSync(contextsPath(), text);
  const { fullText } = await add('b', PROD).catch((error) => error);
  for (const part of [contextsPath(), why]) expect(fullText).toContain(part);
  expect(fullText).not.toContain('prod-secret');
  expect(readFileSync(contextsPath(), 'utf8')).toBe(text);
  expect(chooseTarget({ context: 'local' })).toEqual({ context: 'local' });
});
