import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HOUR, SECOND } from '../../../src/base/time.ts';
import { callVault } from '../../../src/runtime/vault/client.ts';
import { SecretCache } from '../../../src/runtime/vault/secret-cache.ts';
import { TokenKeeper } from '../../../src/runtime/vault/token-keeper.ts';
import { Bell } from '../../../src/runtime/waiting.ts';
import { FakeClock } from '../../support/fake-clock.ts';
import { lacks } from '../../support/skipping.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { redirectTo, serve } from '../support/artifact-servers.ts';

/** No engine of a real Vault gives renewable leases without a database behind it. */
async function leasingVault() {
  const vault = { issued: 0, grants: 100, isSealed: false };
  const { url } = await serve(({ url }, response) => {
    const lease = url === '/v1/db/creds/app' && { lease_id: 'a', lease_duration: 100 };
    if (vault.isSealed) response.writeHead(503).end('{"errors":["Vault is sealed"]}');
    else if (lease) response.end(JSON.stringify({ ...lease, renewable: true, data: { user: ++vault.issued } }));
    else if (url === '/v1/sys/leases/renew') response.end(`{"lease_duration":${vault.grants},"renewable":true}`);
    else response.writeHead(404).end();
  });
  const [clock, bell] = [new FakeClock(), new Bell()];
  const start = clock.now();
  const context = { recordsFolder: temporaryFolder(), task: { Name: 'main' }, machine: { clock } };
  const cache = new SecretCache(
    { address: url },
    'token',
    { ...context, lifetime: new AbortController().signal },
    bell.ring,
  );
  onTestFinished(() => cache.close());
  const read = () => {
    const { found, missing } = cache.secret('db/creds/app');
    return `${(clock.now() - start) / SECOND}s: ${found?.Data.user ?? missing.what}`;
  };
  read();
  await bell.wait();
  /** Moves to the next time that Vault is asked, and gives the answer after it. */
  const next = async () => {
    read();
    clock.step(clock.now() + HOUR);
    await bell.wait();
    return read();
  };
  return Object.assign(vault, { next, clock });
}

test('a lease is renewed half way, and the secret is replaced when Vault will not extend it', async () => {
  const vault = await leasingVault();
  expect([await vault.next(), await vault.next()]).toEqual(['50s: 1', '100s: 1']);
  vault.grants = 20;
  expect([await vault.next(), await vault.next()]).toEqual(['150s: 1', '167s: 2']);
});

test('a secret outlasts an absence of Vault until its lease ends', async () => {
  const vault = await leasingVault();
  vault.isSealed = true;
  let answer = '';
  do answer = await vault.next();
  while (answer.endsWith(': 1'));
  expect(answer).toMatch(/^1\d\d.*Vault answered 503: Vault is sealed/);
});

test('a clock that is set back does not put off the next try', async () => {
  const vault = await leasingVault();
  vault.isSealed = true;
  expect(await vault.next()).toBe('50s: 1');
  vault.clock.setBy(-2 * HOUR);
  expect(vault.clock.step(vault.clock.now() + SECOND)).toBe(true);
});

test('a clock that is set back does not put off a renewal', async () => {
  const vault = await leasingVault();
  vault.clock.setBy(-2 * HOUR);
  expect(await vault.next()).toBe(`${51 - 7200}s: 1`);
});

test("nor that of a task's token, even if the first try fails", async () => {
  const clock = new FakeClock();
  const start = clock.elapsed();
  const asked: number[] = [];
  const { url } = await serve((_request, response) => {
    asked.push(Math.round((clock.elapsed() - start) / SECOND));
    if (asked.length === 2) response.writeHead(503).end();
    else response.end('{"auth":{"client_token":"t","lease_duration":100,"renewable":true}}');
  });
  const [over, bell] = [new AbortController(), new Bell()];
  onTestFinished(() => over.abort());
  const server = { identityOf: async () => ({ token: 'identity' }) };
  const context = { recordsFolder: temporaryFolder(), task: { Name: 'main' }, machine: { clock }, server };
  const keeper = new TokenKeeper({ address: url, authPath: 'jwt' }, { ...context, emit: bell.ring });
  await keeper.obtain(over.signal);
  void keeper.keep(over.signal, bell.ring);
  clock.setBy(-2 * HOUR);
  for (const _try of ['fails', 'succeeds']) {
    expect(clock.step(clock.now() + HOUR)).toBe(true);
    await bell.wait();
  }
  expect(asked).toEqual([0, 51, 51]);
});

test('a token does not follow a redirect', async () => {
  const elsewhere = await serve({});
  const { url } = await serve(redirectTo(elsewhere.url));
  await expect(callVault({ address: url }, 'a', { token: 'token' })).rejects.toThrow('Vault answered 302');
  expect(elsewhere.requests).toEqual([]);
});

test.skipIf(lacks('openssl'))("Vault's certificate is checked, against ca_file if there is one", async () => {
  const caFile = join(temporaryFolder(), 'both.pem');
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=vault.invalid'.split(' ');
  execFileSync('openssl', [...request, '-keyout', caFile, '-out', caFile], { stdio: 'ignore' });
  const pem = readFileSync(caFile);
  const { port } = await serve({ '/v1/a': '{"data":{}}' }, createTlsServer({ key: pem, cert: pem }));
  const call = (settings) => callVault({ address: `https://127.0.0.1:${port}`, ...settings }, 'a', {});
  await expect(call({})).rejects.toThrow(/self.signed certificate.*Set the agent's ca_file/);
  await expect(call({ caFile })).rejects.toThrow("Set the agent's tls_server_name");
  await expect(call({ caFile: import.meta.filename })).rejects.toThrow('does not hold a certificate');
  mkdirSync(join(dirname(caFile), 'folder'));
  expect(await call({ caFolder: dirname(caFile), serverName: 'vault.invalid' })).toEqual({ data: {} });
  expect(await call({ caFile, serverName: 'vault.invalid' })).toEqual({ data: {} });
  expect(await call({ skipsVerifying: true })).toEqual({ data: {} });
});
