import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { connect, constants, createServer as createHttp2Server, type ServerHttp2Stream } from 'node:http2';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import type { Route, Target } from '../../../src/runtime/proxy/plan.ts';
import { routeFor } from '../../../src/runtime/proxy/program/http/routing.ts';
import { ask, host, httpService, ingress, serve, sidecar, startProxy, to } from './rig.ts';

const mirror = () =>
  httpService(async (asked, answer) => {
    const { method, url, headers } = asked;
    answer.setHeader('Server', 'mirror').setHeader('Set-Cookie', ['a=1', 'b=2']);
    answer.end(JSON.stringify({ method, url, headers, body: await text(asked) }));
  });

const gatewayTo = async (service: Target, route: Partial<Route> = {}) =>
  startProxy(ingress({ destination: to('web', await startProxy(sidecar(to('web', service)))), ...route }));

test.each([
  ['shop.example', 'shop.example'],
  ['SHOP.example:29001', 'shop.example'],
  ['shop.example:8080', 'shop.example:8080'],
  ['a.b.example', '*.b.example'],
  ['web.ingress.example', '*.example'],
  ['web.ingress.dc1.consul:8080', 'web.ingress.*'],
  ['.example', '*'],
  ['', '*'],
])('the host %j is served by %s', (asked, pattern) => {
  const patterns = ['*', 'web.ingress.*', '*.example', '*.b.example', 'shop.example', 'shop.example:8080'];
  const routes = patterns.map((each): Route => ({ hosts: [each], protocol: 'http', destination: to(each) }));
  expect(routeFor(routes, asked, '/')?.destination.service).toBe(pattern);
});

describe('HTTP/1', () => {
  test('edits headers both ways, and drops those of one hop', async () => {
    const gateway = await gatewayTo(await mirror(), {
      requestHeaders: {
        add: { 'X-Tag': 'two' },
        set: { 'X-Who': '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%' },
        remove: ['X-Secret'],
      },
      responseHeaders: { add: { 'Set-Cookie': 'c=3' }, set: {}, remove: ['server'] },
    });
    const headers = { host: 'web', 'x-tag': 'one', 'x-who': 'me', 'x-secret': 's', connection: 'x-hop', 'x-hop': '1' };
    const answer = await ask(gateway, { headers });
    expect(JSON.parse(answer.body).headers).toEqual({
      host: 'web',
      'x-tag': 'one, two',
      'x-who': host,
      'x-forwarded-proto': 'http',
      connection: 'keep-alive',
    });
    expect([answer.headers['set-cookie'], answer.headers.server]).toEqual([['a=1', 'b=2', 'c=3'], undefined]);
  });

  test.each([
    ['a chunked DELETE', { method: 'DELETE', headers: { 'transfer-encoding': 'chunked' } }],
    ['a POST that offers h2c', { method: 'POST', headers: { connection: 'upgrade', upgrade: 'h2c' } }],
    ['a POST to a whole URL', { method: 'POST', path: 'http://web/a?b' }],
  ])('carries %s', async (_, options) => {
    const answer = await ask(await gatewayTo(await mirror()), { path: '/a?b', body: 'words', ...options });
    expect(JSON.parse(answer.body)).toMatchObject({ method: options.method, url: '/a?b', body: 'words' });
  });

  test('says why it cannot serve a request', async () => {
    const requestHeaders = { add: {}, set: { 'no name': 'x' }, remove: [] };
    const gateway = await startProxy(
      ingress(
        { hosts: ['web'], destination: to('web') },
        { hosts: ['odd'], destination: to('odd', await mirror()), requestHeaders },
      ),
      { holdMs: 1 },
    );
    const answerTo = (name: string) => ask(gateway, { headers: { host: name } });
    expect(await answerTo('shop')).toMatchObject({ status: 404, body: 'no service has the host "shop"\n' });
    expect(await answerTo('web')).toMatchObject({ status: 503, body: 'web has no healthy instance\n' });
    expect(await answerTo('odd')).toMatchObject({ status: 502, body: expect.stringContaining('no name') });
  });

  test('holds a request for a service that has left the plan, until it is back', async () => {
    const route = { hosts: ['web'], destination: to('web', await mirror()) };
    const gateway = await startProxy(ingress(route));
    await gateway.follow(ingress());
    const held = ask(gateway, { headers: { host: 'web' } });
    expect((await ask(gateway, { headers: { host: 'never' } })).status).toBe(404);
    await gateway.follow(ingress(route));
    expect((await held).status).toBe(200);
  });

  test('turns away requests beyond its limit, for as long as it is reached', async () => {
    const server = createServer();
    const gateway = await startProxy(ingress({ destination: to('web', await serve(server)) }), { maxRequests: 1 });
    for (const round of ['first', 'second']) {
      const taken = ask(gateway);
      const [, pending] = await once(server, 'request');
      expect(await ask(gateway)).toMatchObject({ status: 503, body: expect.stringContaining('limit of 1 requests') });
      pending.end(round);
      expect((await taken).body).toBe(round);
    }
  });

  test('exposes only the given paths', async () => {
    const exposed = await startProxy(ingress({ path: '/health', destination: to('web', await mirror()) }));
    const paths = ['/health', '/health?full', '/', '/health/../admin', '/healthy'];
    const answers = await Promise.all(paths.map((path) => ask(exposed, { path })));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 404, 404, 404]);
  });

  test.each([
    ['GET', undefined, 3],
    ['PUT', 'a body', 1],
    ['POST', undefined, 1],
  ])('sends a %s with %s that gets no answer %d times', async (method, body, times) => {
    let seen = 0;
    const service = await httpService(({ socket }) => {
      seen += 1;
      socket.destroy();
    });
    expect((await ask(await gatewayTo(service), { method, body })).status).toBe(502);
    expect(seen).toBe(times);
  });

  test('streams both ways, and cuts an answer that breaks off', async () => {
    const service = await httpService((asked, answer) => asked.pipe(answer));
    const upload = request({ host, port: (await gatewayTo(service)).port, method: 'POST', agent: false });
    upload.on('error', () => {}).write('one');
    const [answer] = await once(upload, 'response');
    expect(String(await once(answer, 'data'))).toBe('one');
    upload.write('two');
    expect(String(await once(answer, 'data'))).toBe('two');
    service.kill();
    await expect(text(answer)).rejects.toThrow('aborted');
  });

  test('tells the service when the caller leaves', async () => {
    const server = createServer();
    const asking = request({ host, port: (await gatewayTo(await serve(server))).port, agent: false });
    asking.on('error', () => {}).end();
    const [, answer] = await once(server, 'request');
    asking.destroy();
    await once(answer, 'close');
    expect(answer.writableFinished).toBe(false);
  });

  test('carries a WebSocket, and the refusal of one', async () => {
    const server = createServer();
    new WebSocketServer({ server, path: '/chat' }).on('connection', (socket) => {
      socket.on('message', (words) => socket.send(`heard ${words}`)).send('welcome');
    });
    const { port } = await gatewayTo(await serve(server));
    const socket = new WebSocket(`ws://${host}:${port}/chat`);
    onTestFinished(() => socket.terminate());
    expect(String((await once(socket, 'message'))[0])).toBe('welcome');
    socket.send('hello');
    expect(String((await once(socket, 'message'))[0])).toBe('heard hello');
    await expect(once(new WebSocket(`ws://${host}:${port}/other`), 'open')).rejects.toThrow('response: 400');
  });

  test('at its end finishes a request, and sends its callers away', async () => {
    const server = createServer();
    const gateway = await gatewayTo(await serve(server), { path: '/' });
    await ask(gateway, { path: '/leaves-an-idle-connection', agent: new Agent({ keepAlive: true }) });
    const answer = ask(gateway, { agent: new Agent({ keepAlive: true }) });
    const [, pending] = await once(server, 'request');
    const closed = gateway.close(60_000);
    await expect.poll(() => gateway.lines.join(), { interval: 1 }).toContain('ending');
    pending.end('done');
    expect(await answer).toMatchObject({ body: 'done', headers: { connection: 'close' } });
    await closed;
    expect(gateway.lines.join()).not.toContain('cut');
  });
});

describe('HTTP/2', () => {
  const GRPC = { ':method': 'POST', 'content-type': 'application/grpc', te: 'trailers' };

  const grpcGateway = async (onStream: (stream: ServerHttp2Stream) => void) => {
    const server = createHttp2Server().on('stream', (stream) => onStream(stream.on('error', () => {})));
    return gatewayTo(await serve(server), { protocol: 'http2' });
  };

  function open({ port }: { port: number }, headers: Record<string, string>) {
    const session = connect(`http://${host}:${port}`).on('error', () => {});
    onTestFinished(() => session.destroy());
    return session.request(headers);
  }

  const echo = (stream: ServerHttp2Stream) => {
    stream.respond({ ':status': 200 }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).pipe(stream);
  };

  test('streams both ways, with trailers', async () => {
    const stream = open(await grpcGateway(echo), GRPC);
    stream.write('one');
    expect(String(await once(stream, 'data'))).toBe('one');
    expect((await once(stream.end(), 'trailers'))[0]).toMatchObject({ 'grpc-status': '0' });
  });

  test('keeps an answer that is only a head as one frame, and gives its own in that form', async () => {
    const failing = await grpcGateway((stream) => stream.respond({ 'grpc-status': '5' }, { endStream: true }));
    const empty = await startProxy(ingress({ protocol: 'http2', destination: to('web') }), { holdMs: 1 });
    const [head, flags] = await once(open(failing, GRPC).end('x'), 'response');
    expect([head['grpc-status'], flags & constants.NGHTTP2_FLAG_END_STREAM]).toEqual(['5', 1]);
    const [own] = await once(open(empty, GRPC).end('x'), 'response');
    expect(own).toMatchObject({ 'grpc-status': '14', 'grpc-message': 'web has no healthy instance' });
  });

  test('passes on a refusal, and a reset', async () => {
    const refusing = await grpcGateway((stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM));
    await expect(text(open(refusing, GRPC).end('x'))).rejects.toThrow('NGHTTP2_REFUSED_STREAM');
    const breaking = await grpcGateway((stream) => {
      stream.respond();
      stream.write('half', () => stream.destroy(new Error('broken')));
    });
    await expect(ask(breaking)).rejects.toThrow(/aborted|hang up/);
  });

  test('is translated to and from HTTP/1', async () => {
    const stream = open(await gatewayTo(await mirror()), { ':method': 'POST', ':authority': 'web' }).end('up');
    expect(JSON.parse(await text(stream))).toMatchObject({ headers: { host: 'web' }, body: 'up' });
    expect((await ask(await grpcGateway(echo), { method: 'POST', body: 'down' })).body).toBe('down');
  });
});
