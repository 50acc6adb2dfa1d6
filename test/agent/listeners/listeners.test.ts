import { once } from 'node:events';
import { copyFileSync, mkdirSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { readConfig } from '../../../src/agent/config.ts';
import { DEFAULT_LIMITS } from '../../../src/agent/listeners/connection-limits.ts';
import { listenOnPort } from '../../../src/agent/listeners/listeners.ts';
import { NetworkListener } from '../../../src/agent/listeners/network.ts';
import { loadTls } from '../../../src/agent/listeners/tls.ts';
import { Api } from '../../../src/client/api/api.ts';
import { remoteEndpoint } from '../../../src/client/api/endpoint.ts';
import { makeAuthority } from '../../support/certificates.ts';
import { makeFolder, removeFolder } from '../../support/temporary-folder.ts';

const folder = makeFolder();
afterAll(() => removeFolder(folder));
const { caFile, issue } = makeAuthority(folder);
const own = issue('agent', 'subjectAltName=DNS:agent.test,DNS:*.fleet.test,IP:10.0.0.1', 'extendedKeyUsage=serverAuth');
const client = issue('client');
const stranger = makeAuthority(folder, 'other').issue('stranger');
const caFolder = join(folder, 'authorities');
mkdirSync(caFolder);
copyFileSync(caFile, join(caFolder, 'ours.pem'));

const TLS = { ...own, caFile, verifiesClients: true, minVersion: 'TLSv1.2', cipherSuites: [] };
const TRUSTING = { caFile, serverName: 'agent.test' };

async function serve({ tls = undefined, ...limits } = {}) {
  const protection = { limits: { ...DEFAULT_LIMITS, ...limits }, tls: tls && loadTls(tls).options };
  const answer = (request, response) => request.resume().on('end', () => response.end('"served"'));
  const { port, close } = await listenOnPort('127.0.0.1', [0], answer, protection);
  onTestFinished(close);
  const ask = async (choices = {}, scheme = tls ? 'https' : 'http') =>
    new Api(remoteEndpoint(`${scheme}://127.0.0.1:${port}`, undefined, choices)).get('/');
  const open = async () => {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    await once(socket, 'connect');
    return socket;
  };
  return { port, open, ask: (...args) => ask(...args).catch((error) => error.fullText) };
}

describe('TLS', () => {
  test.each([
    ['an authority', { ...TRUSTING, ...client }, 'served'],
    ['a folder of authorities', { caFolder, serverName: 'a.fleet.test', ...client }, 'served'],
    ['an address as the name', { caFile, serverName: '10.0.0.1', ...client }, 'served'],
    ['no verifying', { skipsVerifying: true, ...client }, 'served'],
    ['no authority', { serverName: 'agent.test', ...client }, 'Set NOMAD_CACERT'],
    ['the wrong name', { caFile, ...client }, 'Set NOMAD_TLS_SERVER_NAME'],
    ['no certificate', TRUSTING, 'NOMAD_CLIENT_CERT'],
    ["another authority's certificate", { ...TRUSTING, ...stranger }, 'NOMAD_CLIENT_CERT'],
    ['a certificate and no key', { certificateFile: client.certificateFile }, 'go together'],
    ["another's key", { ...client, keyFile: own.keyFile }, 'is not that of the certificate'],
    ['a key for an authority', { caFile: own.keyFile }, 'agent-key.pem does not hold a certificate'],
    ['a missing file', { caFile: join(folder, 'absent') }, 'Cannot read'],
  ])('a client with %s', async (_, choices, outcome) => {
    expect(await (await serve({ tls: TLS })).ask(choices)).toContain(outcome);
  });

  test('clients need no certificate unless they are verified, and the wrong scheme is named', async () => {
    const [secure, plain] = [await serve({ tls: { ...TLS, verifiesClients: false } }), await serve()];
    expect(await secure.ask(TRUSTING)).toBe('served');
    expect(await secure.ask({}, 'http')).toContain('with https://');
    expect(await plain.ask({}, 'https')).toContain('with http://');
  });

  test('the version and the suites are those that were chosen', async () => {
    const agreed = async (settings, maxVersion) => {
      const { port } = await serve({ tls: { ...TLS, verifiesClients: false, ...settings } });
      const socket = connectTls({ host: '127.0.0.1', port, maxVersion, rejectUnauthorized: false });
      return once(socket, 'secureConnect')
        .then(() => socket.getCipher().standardName, String)
        .finally(() => socket.destroy());
    };
    const cipherSuites = ['TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256'];
    expect(await agreed({ cipherSuites }, 'TLSv1.2')).toBe(cipherSuites[0]);
    expect(await agreed({ minVersion: 'TLSv1.3' }, 'TLSv1.2')).toContain('protocol version');
    expect(await agreed({ minVersion: 'TLSv1.3' }, 'TLSv1.3')).toMatch(/^TLS_AES/);
  });

  test("a client is not offered the agent's certificate if that is only a server's", () => {
    const environment = loadTls(TLS).environmentFor('127.0.0.1');
    expect(environment).toEqual({ NOMAD_CACERT: caFile, NOMAD_TLS_SERVER_NAME: 'agent.test' });
  });
});

describe('limits', () => {
  test.each([
    ['says nothing', ''],
    ['never ends its headers', 'GET / HTTP/1.1\r\nHost: localhost\r\n'],
    ['never ends its body', 'PUT / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{'],
  ])('a client that %s is cut off', async (_, start) => {
    const socket = await (await serve({ headersMs: 20, requestMs: 40 })).open();
    socket.write(start);
    expect(await text(socket)).toMatch(/^HTTP\/1.1 408/);
  });

  test('so is one that never shakes hands', async () => {
    expect(await text(await (await serve({ tls: TLS, handshakeMs: 20 })).open())).toBe('');
  });

  test.each([
    ['without', undefined],
    ['with', TLS],
  ])('%s TLS, a client with too many connections is told so until it closes one', async (_, tls) => {
    const { open, ask } = await serve({ tls, connectionsPerClient: 1 });
    const held = await open();
    expect(await ask({ ...TRUSTING, ...client })).toContain('limits.http_max_conns_per_client');
    held.destroy();
    await expect.poll(() => ask({ ...TRUSTING, ...client })).toBe('served');
  });

  test('beyond the limit for all clients, a connection is closed at once', async () => {
    const { open } = await serve({ connections: 1 });
    await open();
    expect(await text(await open())).toBe('');
  });
});

describe('beyond loopback', () => {
  const listenerOf = async (hcl) =>
    new NetworkListener(undefined, (await readConfig({ name: 'agent.hcl', text: hcl })).config.listener);
  const tlsBlock = `tls {\nhttp = true\ncert_file = "${own.certificateFile}"\nkey_file = "${own.keyFile}"\n}`;

  test('the owner is warned if there is no TLS, and still given loopback', async () => {
    const { warning, url } = await listenerOf('bind_addr = "0.0.0.0"');
    expect([warning, url]).toEqual([expect.stringContaining('without TLS'), 'http://127.0.0.1:0']);
  });

  test.each([
    [{ host: 'agent.test:4646', origin: 'https://agent.test:4646' }, true],
    [{ host: 'a.fleet.test' }, true],
    [{ host: 'outer.test' }, true],
    [{ host: '[::1]:4646' }, true],
    [{ host: 'a.b.fleet.test' }, false],
    [{ host: 'localhost.page.test' }, false],
    [{ host: 'agent.test:4646', origin: 'http://agent.test:4646' }, false],
    [{ host: 'localhost:4646', origin: 'https://localhost:3000' }, false],
    [{ host: 'localhost', origin: 'null' }, false],
    [{ host: 'localhost', 'sec-fetch-site': 'cross-site' }, false],
  ])('%j is let in: %s', async (headers, isLetIn) => {
    const { gate } = await listenerOf(`bind_addr = "::"\nadvertise { http = "Outer.test:443" }\n${tlsBlock}`);
    const screening = expect(() => gate.screen(headers));
    if (isLetIn) screening.not.toThrow();
    else screening.toThrow('Refused');
  });
});
