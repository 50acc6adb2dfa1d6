import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createServer as createTlsServer } from 'node:tls';
import { describe, expect, test } from 'vitest';
import { meshLine } from '../../../src/runtime/proxy/program/greeting.ts';
import { makeAuthority } from '../../support/certificates.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import {
  call,
  echoService,
  host,
  nobody,
  say,
  serve,
  sidecar,
  startProxy,
  tcpService,
  terminating,
  to,
  upstream,
} from './rig.ts';

const behindSidecar = async (name: string) => startProxy(sidecar(to('db', await echoService(name))));

describe('an upstream', () => {
  test('takes sidecars and native instances in turn, and carries a half-close', async () => {
    const proxy = await startProxy(upstream(to('db', await behindSidecar('a'), await echoService('b'))));
    const answers = [await say(proxy, '1'), await say(proxy, ''), await say(proxy, ''), await say(proxy, '4')];
    expect(answers).toEqual(['a heard 1', 'b heard ', 'a heard ', 'b heard 4']);
  });

  test.each([
    ['nothing listens', nobody, 'connection refused'],
    [
      'the service has yet to listen',
      async () => startProxy(sidecar(to('db', await nobody()))),
      'its proxy says: db at',
    ],
    ['the port is now another service’s', () => startProxy(sidecar(to('web'))), 'it does not lead to db'],
    ['a published port resets', () => posing((socket) => socket.resetAndDestroy()), 'connection reset'],
    ['a published port closes', () => posing((socket) => socket.resume().end()), 'closed without an answer'],
    ['the published port of a plain service resets', () => hollow((socket) => socket.resetAndDestroy()), 'reset'],
    ['the published port of a plain service closes', () => hollow((socket) => socket.end()), 'closed at once'],
    ['something else answers', () => posing((socket) => socket.write('220 mail\n')), 'what answers is no proxy'],
  ])('passes over an instance where %s', async (_, broken, cause) => {
    const proxy = await startProxy(upstream(to('db', await broken(), await behindSidecar('good'))));
    expect(await say(proxy, 'this once')).toBe('good heard this once');
    expect(proxy.lines.at(-1)).toContain(cause);
  });

  const posing = async (act: Parameters<typeof tcpService>[0]) => ({ ...(await tcpService(act)), isProxy: true });
  const hollow = async (act: Parameters<typeof tcpService>[0]) => ({ ...(await tcpService(act)), mayBeHollow: true });

  test('loses nothing to the proof that a published port has a service', async () => {
    const speaking = await hollow((socket) => socket.end('220 ready'));
    const listening = { ...(await echoService('a')), mayBeHollow: true };
    const proxy = await startProxy(upstream(to('db', speaking, listening)));
    expect([await say(proxy, ''), await say(proxy, 'hello')]).toEqual(['220 ready', 'a heard hello']);
  });

  test('shares connections by weight', async () => {
    const proxy = await startProxy(
      upstream(to('db', { ...(await echoService('a')), weight: 3 }, await echoService('b'))),
    );
    let turns = '';
    while (turns.length < 8) turns += (await say(proxy, ''))[0];
    expect(turns).toBe('aabaaaba');
  });

  test.each([
    [20_000, 'new heard hello'],
    [0, 'read ECONNRESET'],
  ])('holds callers for %d ms after the last instance has left, until the next listens', async (gapMs, outcome) => {
    const proxy = await startProxy(upstream(to('db', await echoService('old'))), { holdMs: 0, gapMs });
    await proxy.follow(upstream(to('db')));
    await proxy.follow(upstream(to('db', await nobody())));
    const answer = say(proxy, 'hello').catch(({ message }) => message);
    await expect.poll(() => proxy.lines.join(), { interval: 1 }).toContain('refused');
    await proxy.follow(upstream(to('db', await echoService('new'))));
    expect(await answer).toBe(outcome);
  });

  test('gives up on an instance that says nothing, and in the end on the caller', async () => {
    const destination = { ...to('db', await posing(() => {})), connectTimeoutMs: 10 };
    const proxy = await startProxy(upstream(destination), { holdMs: 1 });
    await expect(say(proxy, 'hello')).rejects.toThrow('ECONNRESET');
    expect(proxy.lines.at(-1)).toMatch(/turned a caller away: db at .* failed: no answer in 10 ms/);
  });

  test('holds a caller until a plan has an instance', async () => {
    const proxy = await startProxy(upstream(to('db')));
    const answer = say(proxy, 'early');
    await proxy.follow(upstream(to('db', await behindSidecar('late'))));
    expect(await answer).toBe('late heard early');
  });

  test('passes on a reset, so that a cut stream does not look whole', async () => {
    const service = await tcpService((socket) => socket.once('data', () => socket.resetAndDestroy()));
    const proxy = await startProxy(upstream(to('db', await startProxy(sidecar(to('db', service))))));
    const caller = call(proxy);
    caller.write('hello');
    await expect(text(caller)).rejects.toThrow('ECONNRESET');
  });

  test('reads no faster than the service does', async () => {
    const service = await tcpService(() => {});
    const caller = call(await startProxy(upstream(to('db', service))));
    const size = 64 * 2 ** 20;
    let isWritten = false;
    caller.end(Buffer.alloc(size), () => (isWritten = true));
    await expect.poll(() => [...service.sockets][0]?.readableLength).toBeGreaterThan(0);
    // Other traffic gives it every chance to run ahead.
    const other = await behindSidecar('other');
    for (let round = 0; round < 50; round++) await say(other, 'x');
    expect(isWritten).toBe(false);
    const [socket] = service.sockets;
    await once(socket?.resume() ?? caller, 'end');
    expect(socket?.bytesRead).toBe(size);
  });

  test('listens on a socket with the given mode', async () => {
    const path = join(temporaryFolder(), 'db.sock');
    const listener = upstream(to('db', await behindSidecar('a')));
    await expect(startProxy({ ...listener, bind: { path, mode: 'rw' } })).rejects.toThrow('"rw" is not in octal');
    await startProxy({ ...listener, bind: { path, mode: '0640' } });
    expect(statSync(path).mode & 0o777).toBe(0o640);
    expect(await text(connect({ path }).end('hello'))).toBe('a heard hello');
  });

  test('turns away callers beyond its limit', async () => {
    const service = await echoService('a');
    const proxy = await startProxy(upstream(to('db', service)), { maxConnections: 1 });
    await once(call(proxy), 'connect');
    call(proxy);
    await expect.poll(() => proxy.lines.at(-1)).toContain('turned a caller away: the proxy is at its limit of 1 conn');
  });
});

describe('a sidecar', () => {
  const banner = () => tcpService((socket) => socket.pipe(socket).write('220 ready\n'));

  test.each(['GET /', '\0', '\0nomad'])('serves a plain caller who says %j', async (words) => {
    expect(await say(await behindSidecar('a'), words)).toBe(`a heard ${words}`);
  });

  test('lets a service speak first, to a plain caller and through the mesh', async () => {
    const service = await banner();
    const direct = await startProxy(sidecar(to('mail', service)), { greetingMs: 1 });
    const meshed = await startProxy(upstream(to('mail', await startProxy(sidecar(to('mail', service))))));
    for (const caller of [call(direct), call(meshed)]) {
      await once(caller, 'readable');
      expect(await text(caller.end('QUIT'))).toBe('220 ready\nQUIT');
    }
  });

  test('keeps a late greeting, and a TCP check, from the service', async () => {
    const service = await banner();
    expect(await say(await startProxy(sidecar(to('mail', service)), { greetingMs: 20_000 }), '')).toBe('');
    expect(service.sockets.size).toBe(0);
    const slow = call(await startProxy(sidecar(to('mail', service)), { greetingMs: 1 }));
    await once(slow, 'data');
    await once(slow.end(meshLine('mail')), 'error');
    expect([...service.sockets].map(({ bytesRead }) => bytesRead)).toEqual([0]);
  });

  test.each([
    [20_000, 'a heard before and after'],
    [1, 'read ECONNRESET'],
  ])('at its end gives open connections %d ms', async (drainMs, outcome) => {
    const service = await echoService('a');
    const proxy = await startProxy(sidecar(to('db', service)));
    const caller = call(proxy);
    const answer = text(caller).catch(({ message }) => message);
    caller.write('before');
    await expect.poll(() => service.sockets.size, { interval: 1 }).toBe(1);
    const closed = proxy.close(drainMs);
    await expect.poll(() => proxy.lines.join(), { interval: 1 }).toContain('ending');
    if (drainMs > 1) caller.end(' and after');
    expect(await answer).toBe(outcome);
    await closed;
  });
});

describe('a terminating gateway', () => {
  test('leads to the service that is named, and to no other', async () => {
    const gateway = await startProxy(terminating(to('a', await echoService('a')), to('b', await echoService('b'))));
    expect(await say(await startProxy(upstream(to('b', gateway))), 'hello')).toBe('b heard hello');
    expect(await text(call(gateway).end(meshLine('c')))).toContain('it does not lead to c');
    await expect(say(gateway, 'hello')).rejects.toThrow('ECONNRESET');
  });

  test('originates TLS, and checks the authority and the name', async () => {
    const folder = temporaryFolder();
    const { caFile, issue } = makeAuthority(folder);
    const [own, client] = [issue('server', 'subjectAltName=DNS:db.example'), issue('client')];
    const [ca, cert, key] = [caFile, own.certificateFile, own.keyFile].map((file) => readFileSync(file));
    const service = await serve(
      createTlsServer({ ca, cert, key, requestCert: true }, (socket) => {
        socket.on('error', () => {}).end(`${socket.getPeerCertificate().subject.CN} asked for ${socket.servername}`);
      }),
    );
    const tls = { caFile, certFile: client.certificateFile, keyFile: client.keyFile };
    const through = async (changes: object) => {
      const gateway = await startProxy(terminating({ ...to('db', service), tls: { ...tls, ...changes } }));
      const caller = call(gateway);
      caller.write(meshLine('db'));
      return text(caller);
    };
    expect(await through({ sni: 'db.example' })).toMatch(/ok\nclient asked for db.example$/);
    expect(await through({})).toMatch(/ok\nclient asked for false$/);
    expect(await through({ sni: 'other.example' })).toContain("is not in the cert's altnames");
    expect(await through({ caFile: makeAuthority(folder, 'other').caFile })).toMatch(/failed: .*certificate/);
    expect(await through({ caFile: join(folder, 'absent.pem') })).toMatch(/no such file.*absent.pem/);
  });
});

test('a listener that cannot bind says which it is, and why', async () => {
  const { port } = await echoService('a');
  await expect(startProxy({ ...upstream(to('db')), bind: { host, port } })).rejects.toThrow(
    `Cannot listen on ${host}:${port} for upstream: the address is in use.`,
  );
});
