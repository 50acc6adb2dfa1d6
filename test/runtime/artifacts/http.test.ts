import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MILLISECOND } from '../../../src/base/time.ts';
import { lacks } from '../../support/skipping.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { artifactBench } from '../support/artifact-bench.ts';
import { redirectTo, serve } from '../support/artifact-servers.ts';

const sumOf = (algorithm, text = 'payload') => createHash(algorithm).update(text).digest('hex');

test('a file comes with one GET, with its headers and credentials, and with the query as it was signed', async () => {
  const { port, asked, requests } = await serve({ '/a%20b.txt': 'payload' });
  const source = `http://me:p%40ss@127.0.0.1:${port}/a%20b.txt?z=a%20b&archive=false&sig=x/y=`;
  const more = { headers: { 'X-Key': 'k' }, options: { v: '1 2' } };
  expect(await artifactBench().get(source, more)).toEqual({ 'a b.txt': 'payload' });
  expect(asked()).toEqual(['GET /a%20b.txt?z=a%20b&sig=x/y=&v=1+2']);
  expect(requests[0].headers).toMatchObject({ 'x-key': 'k', authorization: `Basic ${btoa('me:p@ss')}` });
});

test('.netrc gives each server its own login, unless the job gives one, and none by default', async () => {
  const [named, other] = [await serve({ '/f': 'payload' }), await serve({ '/f': 'payload' })];
  const first = await serve({ '/f': redirectTo(`${other.url}/f`) });
  const HOME = temporaryFolder();
  const lines = [
    `# machine 127.0.0.1:${other.port} login commented`,
    `macdef init\nmachine 127.0.0.1:${other.port} login macro\n`,
    `machine 127.0.0.1:${named.port}\n  login machine\n  password "a \\"b#"`,
    `machine 127.0.0.1:${first.port} login first password 1`,
    'default login anyone password secret',
  ];
  writeFileSync(join(HOME, '.netrc'), lines.join('\n'));
  const { get } = artifactBench({ environment: { HOME } });
  await get(`${named.url}/f`);
  await get(`http://me:mine@127.0.0.1:${named.port}/f`);
  await get(`${named.url}/f`, { headers: { Authorization: 'Bearer t' } });
  await get(`${first.url}/f`);
  const sent = [named, first, other].map(({ requests }) => requests.map(({ headers }) => headers.authorization));
  const basic = (login) => `Basic ${btoa(login)}`;
  expect(sent).toEqual([[basic('machine:a "b#'), basic('me:mine'), 'Bearer t'], [basic('first:1')], [undefined]]);
});

test.each([
  ['/f', { destination: 'local/a/b' }, 'main/local/a/b/f'],
  ['/f', { destination: '/local/a' }, 'main/local/a/f'],
  ['/f', { destination: '../alloc/data' }, 'alloc/data/f'],
  ['/f', { destination: 'local/a/b', mode: 'file' }, 'main/local/a/b'],
  ['/f?filename=query', { options: { filename: 'option' } }, 'main/local/option'],
  ['/..%2F..%2Ff', {}, 'main/local/f'],
])('%s with %o becomes %s', async (path, more, file) => {
  const { url } = await serve((_request, response) => response.end('payload'));
  const bench = artifactBench();
  await bench.get(url + path, more);
  expect(bench.everything()).toEqual({ [file]: 'payload' });
});

test.each([
  ['/missing', {}, 'bad response code: 404 Not Found'],
  ['/cut', {}, 'broke off before the end'],
  ['/loop', {}, 'redirects more than 10 times'],
  ['/to-file', {}, 'a "file:" address'],
  ['/', {}, 'ends in no name'],
  ['/f', { mode: 'dir' }, 'needs an archive or a repository'],
  ['/f', { mode: 'file' }, 'cannot write the file "local", since a folder has its name'],
  ['/f', { headers: { 'no good': 'x' } }, 'valid HTTP token'],
  [`/f?checksum=md5:${sumOf('md5', 'other')}`, {}, `checksums did not match`],
  [`/f?checksum=sha1:${sumOf('md5')}`, {}, 'a checksum must be'],
  ['/f?checksum=file:/sums', {}, 'must have an http or https URL'],
])('%s with %o fails, and leaves nothing', async (path, more, cause) => {
  const { url } = await serve({
    '/f': 'payload',
    '/cut': (_request, response) =>
      response.writeHead(200, { 'content-length': 9 }).write('pay', () => response.destroy()),
    '/loop': redirectTo('/loop'),
    '/to-file': redirectTo('file:///f'),
  });
  const bench = artifactBench();
  await expect(bench.get(url + path, more)).rejects.toThrow(cause);
  expect(bench.everything()).toEqual({});
});

test('checksums of every type are taken, bare or from a list in either form', async () => {
  const { url } = await serve({
    '/f': 'payload',
    '/gnu': `${sumOf('sha256', 'other')}  g\n${sumOf('sha256')} *./f\n`,
    '/bsd': `SHA1 (g) = ${sumOf('sha1', 'other')}\r\nSHA1 (f) = ${sumOf('sha1')}\r\n`,
    '/bare': sumOf('md5'),
    '/wrong': `${sumOf('md5', 'other')}  f`,
    '/others': `${sumOf('md5')}  g`,
  });
  const get = (checksum) => artifactBench().get(`${url}/f?checksum=${checksum}`);
  const typed = ['md5', 'sha1', 'sha256', 'sha512'].map((type) => `${type}:${sumOf(type).toUpperCase()}`);
  for (const checksum of [...typed, sumOf('sha256'), ...['gnu', 'bsd', 'bare'].map((list) => `file:${url}/${list}`)]) {
    expect(await get(checksum)).toEqual({ f: 'payload' });
  }
  await expect(get(`file:${url}/wrong`)).rejects.toThrow('checksums did not match');
  await expect(get(`file:${url}/others`)).rejects.toThrow('has none for "f"');
  await expect(get(`file:${url}/missing`)).rejects.toThrow('cannot get the file of checksums: bad response code: 404');
});

test('a redirect keeps the name of the file, and takes credentials to the same server only', async () => {
  const other = await serve({ '/blob': 'payload' });
  const first = await serve({ '/f': redirectTo('g'), '/g': redirectTo(`${other.url}/blob`) });
  const headers = { Authorization: 'Bearer t', Accept: 'a/b' };
  expect(await artifactBench().get(`${first.url}/f`, { headers })).toEqual({ f: 'payload' });
  expect(first.requests[1].headers.authorization).toBe('Bearer t');
  expect(other.requests[0].headers.authorization).toBeUndefined();
  expect(other.requests[0].headers.accept).toBe('a/b');
});

test('the size limit holds to the byte, whether or not the length is announced', async () => {
  const chunked = (_request, response) => response.write('pay', () => response.end('load'));
  const announced = (_request, response) => response.writeHead(200, { 'content-length': 7 }).flushHeaders();
  const { url } = await serve({ '/chunked': chunked, '/announced': announced });
  for (const path of ['/chunked', '/announced']) {
    await expect(artifactBench({ maxDownloadBytes: 6 }).get(url + path)).rejects.toThrow('http_max_size of 6 bytes');
  }
  for (const maxDownloadBytes of [7, 0]) {
    expect(await artifactBench({ maxDownloadBytes }).get(`${url}/chunked`)).toEqual({ chunked: 'payload' });
  }
});

test('a server that stalls, before its answer or in it, meets the time limit', async () => {
  const { url } = await serve({ '/silent': () => {}, '/stalled': (_request, response) => response.write('pay') });
  for (const path of ['/silent', '/stalled']) {
    const bench = artifactBench({ httpTimeout: 50 * MILLISECOND });
    await expect(bench.get(url + path)).rejects.toThrow('http_read_timeout of 50ms');
  }
});

function useProxy(name, { port }) {
  for (const each of ['no_proxy', 'NO_PROXY', 'npm_config_no_proxy']) vi.stubEnv(each, '');
  vi.stubEnv(name, `http://me:pw@127.0.0.1:${port}`);
  onTestFinished(() => vi.unstubAllEnvs());
}

test('http_proxy is used, but not for loopback', async () => {
  const proxy = await serve({ 'http://files.invalid/f': 'proxied' });
  const near = await serve({ '/g': 'direct' });
  useProxy('http_proxy', proxy);
  const bench = artifactBench();
  await bench.get('http://files.invalid/f');
  expect(await bench.get(`${near.url}/g`)).toEqual({ f: 'proxied', g: 'direct' });
  expect(proxy.requests[0].headers).toMatchObject({
    host: 'files.invalid',
    'proxy-authorization': `Basic ${btoa('me:pw')}`,
  });
});

test.skipIf(lacks('openssl'))('a certificate is checked unless insecure is set, through a proxy too', async () => {
  const pem = join(temporaryFolder(), 'both.pem');
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=files.invalid'.split(' ');
  execFileSync('openssl', [...request, '-keyout', pem, '-out', pem], { stdio: 'ignore' });
  const { port } = await serve(
    { '/f': 'payload' },
    createTlsServer({ key: readFileSync(pem), cert: readFileSync(pem) }),
  );
  const proxy = await serve({});
  const tunnels = [];
  proxy.server.on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  });
  useProxy('https_proxy', proxy);
  for (const source of [`https://127.0.0.1:${port}/f`, 'https://files.invalid/f']) {
    await expect(artifactBench().get(source)).rejects.toThrow(/self.signed certificate/);
    expect(await artifactBench().get(source, { insecure: true })).toEqual({ f: 'payload' });
  }
  expect(tunnels).toEqual(['files.invalid:443', 'files.invalid:443']);
});
