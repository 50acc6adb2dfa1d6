import { expect, test } from 'vitest';
import { HOUR, MILLISECOND } from '../../../src/base/time.ts';
import { shell } from '../support/allocations.ts';
import { serve } from '../support/artifact-servers.ts';
import { nodeWithClock } from '../support/node-with-clock.ts';

const TOKENS = '$NOMAD_TOKEN_db $VAULT_TOKEN $(cat secrets/vault_token local/out)';

/** The tokens of this Vault last an hour and cannot be renewed. A secret that it lacks holds the start back. */
async function taskWithVault(Vault: object, more = {}) {
  const vault = { logins: 0, isLate: true, namespaces: new Set() };
  const { url } = await serve(({ url, headers }, response) => {
    if (!url.includes('/sys/')) vault.namespaces.add(headers['x-vault-namespace']);
    const auth = url.endsWith('/login') && { client_token: `token.${++vault.logins}`, lease_duration: 3600 };
    if (auth) response.end(JSON.stringify({ auth }));
    else if (url === '/v1/kv/late' && !vault.isLate) response.end('{"data":{}}');
    else response.writeHead(404).end();
  });
  const node = await nodeWithClock({ vault: { address: url, authPath: 'jwt', identity: {}, namespace: 'team' } });
  node.server.dataFor = () => ({ watch: () => () => {}, standIn() {} });
  const Templates = [
    { DestPath: 'local/out', EmbeddedTmpl: ' {{ env "VAULT_TOKEN" }}', ChangeMode: 'noop' },
    { DestPath: 'local/late', EmbeddedTmpl: '{{ (secret "kv/late").Data }}', ChangeMode: 'noop' },
  ];
  const script = `echo ${TOKENS}; while :; do sleep 0.02; done`;
  const job = node.assign([shell(script, { KillTimeout: 50 * MILLISECOND, Vault, Templates, ...more })]);
  await expect.poll(job.eventTypes).toContain('Template');
  const supply = async () => {
    vault.isLate = false;
    node.skip(HOUR / 60);
    await Promise.all([job.prints(/token/), job.becomes('running')]);
  };
  return { vault, node, job, supply };
}

test('tokens that are replaced while a start is held back are started with, and cause no restart', async () => {
  const Identities = [{ Name: 'db', TTL: HOUR, Env: true, ChangeMode: 'restart' }];
  const { node, job, supply } = await taskWithVault({}, { Identities });
  node.skip(HOUR);
  await expect.poll(() => job.file('main/local/out')).toBe(' token.2');
  await supply();
  expect(await job.log()).toMatch(/^db\.[34] token.2 token.2 token.2\n$/);
  expect(job.eventTypes()).not.toContain('Restart Signaled');
});

test('a new token reaches the variable, the file and a template that prints it', async () => {
  const { vault, node, job, supply } = await taskWithVault({});
  await supply();
  node.skip(HOUR);
  await expect.poll(job.log).toBe('token.1 token.1 token.1\ntoken.2 token.2 token.2\n');
  expect([...vault.namespaces]).toEqual(['team']);
});

test('allow_token_expiration holds from the start, and disable_file throughout', async () => {
  const { vault, node, job, supply } = await taskWithVault({ AllowTokenExpiration: true, DisableFile: true });
  node.skip(HOUR);
  await expect.poll(() => job.file('main/local/out')).toBe(' token.2');
  await supply();
  expect(await job.log()).toBe('token.2 token.2\n');
  const signed = node.server.signedCount;
  node.skip(HOUR);
  await job.askTaskApi('/');
  expect([node.server.signedCount, vault.logins]).toEqual([signed, 2]);
});
