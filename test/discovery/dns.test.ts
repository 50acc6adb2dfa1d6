import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { decode, encode } from 'dns-packet';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { agentAt, listenForRelay } from '../../src/discovery/dns/agent-link.ts';
import { Forwarder, MAX_QUESTIONS_UNDER_WAY, serverAt } from '../../src/discovery/dns/forwarding.ts';
import { CODES } from '../../src/discovery/dns/messages.ts';
import { relayBy } from '../../src/discovery/dns/relay.ts';
import { catalogResponder } from '../../src/discovery/dns/responder.ts';
import { framed, messagesIn, streamServer } from '../../src/discovery/dns/streams.ts';
import { nameServersIn } from '../../src/model/services/dns-relay.ts';
import { buildNode } from '../support/nodes.ts';
import { makeFolder, removeFolder } from '../support/temporary-folder.ts';

const NODE = buildNode('Node1', { Attributes: { 'unique.network.ip-address': '10.0.0.254' } });

const instance = (ServiceName: string, Address: string, more = {}) => ({
  ID: `${ServiceName} ${Address}`,
  Provider: 'consul',
  Health: 'passing',
  Tags: [],
  Port: 80,
  ServiceName,
  Address,
  ...more,
});

const SERVICES = [
  instance('Web', '10.0.0.1', { Tags: ['Blue', 'v1.2'], Weights: { Passing: 7, Warning: 2 } }),
  instance('Web', '10.0.0.1', { Port: 81, Health: 'warning', Weights: { Passing: 7, Warning: 2 } }),
  instance('Web', '10.0.0.2', { Health: 'critical' }),
  instance('Web', '10.0.0.3', { Health: 'pending' }),
  instance('web-sidecar-proxy', '10.0.0.4', { Connect: { Role: 'proxy', Destinations: ['Web'] } }),
  instance('native', '10.0.0.5', { Provider: 'nomad' }),
  instance('six', 'fd00::1'),
  instance('outside', 'db.test'),
  instance('chain', 'web.service.consul.'),
  instance('circle', 'circle.service.consul'),
  instance('nonsense', 'not a name'),
  ...Array.from({ length: 40 }, (_, index) => instance('many', `10.0.1.${index}`)),
];

const state = {
  services: { find: ({ name } = {}) => SERVICES.filter(({ ServiceName }) => !name || ServiceName === name) },
  nodes: { get: () => NODE, find: () => [NODE] },
  allocations: { get: () => undefined },
};

const question = (name: string, type = 'A', more = {}) =>
  encode({ id: 7, flags: 0x100, questions: [{ name, type }], ...more });

/** A server that gives `data` as every name's address. */
const giving =
  (data: string, code = 0) =>
  async (message: Buffer) => {
    const { id, questions } = decode(message);
    return encode({ type: 'response', id, flags: code, questions, answers: [{ ...questions[0], type: 'A', data }] });
  };
const unreachable = () => Promise.reject(new Error('refused'));

const log = { error: (message, error) => expect.fail(`${message}: ${error}`) };
const respond = catalogResponder({ state, consulFrom: (host) => ({ host, port: 8500 }) }, log, async () => [
  giving('192.0.2.1'),
]);
const ask = async (message: Buffer, transport = 'udp') => decode(await respond(message, transport));

const shown = ({ type, data }) => (type === 'SRV' ? `${data.weight} ${data.port} ${data.target}` : data);
const dataIn = (reply: Buffer) => decode(reply).answers.map(shown);

describe('the zone', () => {
  test.each([
    ['wEb.Service.CONSUL', 'A', ['10.0.0.1']],
    ['web.service.any-dc.consul', 'ANY', ['10.0.0.1']],
    ['web.service.consul', 'AAAA', []],
    ['web.service.consul', 'SRV', ['2 81 0a000001.addr.dc1.consul', '7 80 0a000001.addr.dc1.consul']],
    ['_web._tcp.service.consul', 'SRV', ['2 81 0a000001.addr.dc1.consul', '7 80 0a000001.addr.dc1.consul']],
    ['_web._blue.service.dc1.consul', 'SRV', ['7 80 0a000001.addr.dc1.consul']],
    ['_web._blue.consul', 'SRV', ['7 80 0a000001.addr.dc1.consul']],
    ['blue.web.service.consul', 'SRV', ['7 80 0a000001.addr.dc1.consul']],
    ['v1.2.web.service.consul', 'A', ['10.0.0.1']],
    ['web.connect.consul', 'A', ['10.0.0.4']],
    ['consul.service.consul', 'SRV', ['1 8500 0a0000fe.addr.dc1.consul']],
    ['node1.node.dc1.consul', 'A', ['10.0.0.254']],
    ['0a000001.addr.dc1.consul', 'A', ['10.0.0.1']],
    ['fd000000000000000000000000000001.addr.dc1.consul', 'AAAA', ['fd00::1']],
    ['six.service.consul', 'A', []],
    ['six.service.consul', 'AAAA', ['fd00::1']],
    ['six.service.consul', 'SRV', ['1 80 fd000000000000000000000000000001.addr.dc1.consul']],
    ['outside.service.consul', 'A', ['192.0.2.1', 'db.test']],
    ['outside.service.consul', 'SRV', ['1 80 db.test']],
    ['chain.service.consul', 'A', ['10.0.0.1', 'web.service.consul']],
    ['circle.service.consul', 'A', Array(5).fill('circle.service.consul')],
  ])('%s %s is %j', async (name, type, expected) => {
    const { rcode, flag_aa, flag_ra, answers } = await ask(question(name, type));
    expect([rcode, flag_aa, flag_ra]).toEqual(['NOERROR', true, true]);
    expect(answers.map(shown).sort()).toEqual(expected);
    expect(answers.filter(({ ttl }) => ttl !== 0)).toEqual([]);
  });

  test.each(['red.web.service', 'native.service', 'nonsense.service', 'service', 'web.query', 'web.ingress', 'f.addr'])(
    '%s.consul does not exist, and that may not be remembered',
    async (name) => {
      const reply = await ask(question(`${name}.consul`));
      expect(reply).toMatchObject({ rcode: 'NXDOMAIN', authorities: [{ type: 'SOA', data: { minimum: 0 } }] });
    },
  );

  test("an SRV answer comes with its targets' addresses", async () => {
    const { additionals } = await ask(question('web.service.consul', 'SRV'));
    expect(additionals).toMatchObject([{ name: '0a000001.addr.dc1.consul', type: 'A', data: '10.0.0.1' }]);
  });

  test('a long answer is shuffled, and cut to the room that the asker has', async () => {
    const many = (more = {}) => question('many.service.consul', 'A', more);
    const edns = (more = {}) => ({ additionals: [{ type: 'OPT', name: '.', udpPayloadSize: 4096, ...more }] });
    const plain = await respond(many(), 'udp');
    expect(plain.length).toBeLessThanOrEqual(512);
    expect(decode(plain)).toMatchObject({ flag_tc: true, answers: { length: 13 } });
    const [large, streamed] = [await ask(many(edns())), await ask(many(), 'tcp')];
    expect(large).toMatchObject({ flag_tc: false, answers: { length: 40 }, additionals: [{ type: 'OPT' }] });
    expect(streamed).toMatchObject({ flag_tc: false, answers: { length: 40 } });
    expect(streamed.answers).not.toEqual(large.answers);
    expect((await ask(many(edns({ ednsVersion: 1 })))).additionals).toMatchObject([{ extendedRcode: 1 }]);
  });

  test('what is not a question gets no reply, and a broken one is told so', async () => {
    expect(await respond(Buffer.from('short'), 'udp')).toBeUndefined();
    expect(await respond(question('web.service.consul', 'A', { type: 'response' }), 'udp')).toBeUndefined();
    expect(await ask(question('web.service.consul').subarray(0, 20))).toMatchObject({ id: 7, rcode: 'FORMERR' });
    expect(await ask(question('web.service.consul', 'A', { flags: 5 << 11 }))).toMatchObject({ rcode: 'NOTIMP' });
  });

  test('no damage to a question makes it throw', async () => {
    const whole = question('web.service.consul', 'SRV', { additionals: [{ type: 'OPT', name: '.' }] });
    const damage = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 4 });
    const survives = fc.asyncProperty(damage, async (changes) => {
      const message = Buffer.from(whole);
      for (const [offset, byte] of changes) message[offset] = byte;
      expect((await respond(message, 'udp'))?.subarray(0, 2) ?? message.subarray(0, 2)).toEqual(message.subarray(0, 2));
    });
    await fc.assert(survives, { numRuns: 200 });
  });
});

describe('forwarding', () => {
  const forward = (...upstreams) => new Forwarder().ask(upstreams, question('a.test'), 'udp');

  test('passes over a server that is away or refuses, but believes that a name does not exist', async () => {
    expect(dataIn(await forward(unreachable, giving('10.0.0.1', CODES.refused), giving('10.0.0.2')))).toEqual([
      '10.0.0.2',
    ]);
    expect(decode(await forward(giving('10.0.0.1', CODES.noSuchName), giving('10.0.0.2'))).rcode).toBe('NXDOMAIN');
    expect(decode(await forward(unreachable))).toMatchObject({ id: 7, rcode: 'SERVFAIL' });
  });

  test('a circle of servers ends in a failure', async () => {
    const forwarder = new Forwarder();
    let hops = 0;
    const circle = async (message) => {
      await Promise.resolve(hops++);
      return forwarder.ask([circle], message, 'udp');
    };
    expect(decode(await circle(question('a.test'))).rcode).toBe('SERVFAIL');
    expect(hops).toBe(MAX_QUESTIONS_UNDER_WAY + 1);
  });

  test('uses the transport that the question came by', async () => {
    const datagrams = createSocket('udp4', async (message, { port }) =>
      datagrams.send(await giving('10.0.0.17')(message), port, '127.0.0.1'),
    ).bind(0, '127.0.0.1');
    const streams = streamServer(giving('10.0.0.6')).listen(0, '127.0.0.1');
    onTestFinished(() => void [datagrams.close(), streams.close()]);
    await Promise.all([once(datagrams, 'listening'), once(streams, 'listening')]);
    const through = async (listener, transport) =>
      dataIn(
        await new Forwarder().ask([serverAt('127.0.0.1', listener.address().port)], question('a.test'), transport),
      );
    expect([await through(datagrams, 'udp'), await through(streams, 'tcp')]).toEqual([['10.0.0.17'], ['10.0.0.6']]);

    const socket = connect(streams.address().port, '127.0.0.1');
    socket.end(Buffer.concat([framed(question('a.test')), framed(question('b.test'))]));
    const names = [];
    for await (const reply of messagesIn(socket)) names.push(decode(reply).answers[0].name);
    expect(names).toEqual(['a.test', 'b.test']);
  });

  test("reads a resolv.conf's servers", () => {
    const text = '# nameserver 10.0.0.1\nnameserver\t127.0.0.53 # stub\nsearch lan\n nameserver fe80::1%eth0\n';
    expect(nameServersIn(text)).toEqual(['127.0.0.53', 'fe80::1%eth0']);
  });
});

describe('the relay', () => {
  const [HOST, CONTAINER] = ['127.0.0.1', '127.0.0.2'];
  const relayTo = (agent) =>
    relayBy({ agent, ofEngine: [giving('192.0.2.2')], followsHost: (asker) => asker === HOST });

  test("asks the agent about the catalog and for the host, and the engine's servers for others", async () => {
    const folder = makeFolder();
    const listener = await listenForRelay(join(folder, 'dns.sock'), respond);
    onTestFinished(() => void [listener.close(), removeFolder(folder)]);
    const relay = relayTo(agentAt(join(folder, 'dns.sock')));
    expect(dataIn(await relay(question('many.service.consul'), 'udp', CONTAINER))).toHaveLength(13);
    expect(dataIn(await relay(question('many.service.consul'), 'tcp', CONTAINER))).toHaveLength(40);
    expect(dataIn(await relay(question('a.test'), 'udp', HOST))).toEqual(['192.0.2.1']);
    expect(dataIn(await relay(question('a.test'), 'udp', CONTAINER))).toEqual(['192.0.2.2']);
  });

  test('with no agent, it resolves other names and tells no outside server of a .consul one', async () => {
    const relay = relayTo(unreachable);
    expect(dataIn(await relay(question('a.test'), 'udp', HOST))).toEqual(['192.0.2.2']);
    expect(decode(await relay(question('web.service.consul'), 'udp', HOST))).toMatchObject({ rcode: 'SERVFAIL' });
  });

  test('does not answer a machine that is on none of its networks', async () => {
    expect(await relayTo(respond)(question('web.service.consul'), 'udp', '240.0.0.1')).toBeUndefined();
  });
});
