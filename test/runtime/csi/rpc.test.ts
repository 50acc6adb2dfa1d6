import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { status } from '@grpc/grpc-js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MILLISECOND, MINUTE } from '../../../src/base/time.ts';
import { CsiError } from '../../../src/model/volumes/csi-calls.ts';
import { MOST_TRIES } from '../../../src/runtime/csi/rpc/caller.ts';
import { rulingOn } from '../../../src/runtime/csi/rpc/codes.ts';
import { connectToPlugin } from '../../../src/runtime/csi/rpc/connection.ts';
import { METHODS } from '../../../src/runtime/csi/rpc/methods.ts';
import { shortPathTo } from '../../../src/runtime/identity/short-paths.ts';
import { neverSet } from '../../support/fake-clock.ts';
import { serveCsi } from '../../support/grpc-plugin.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const { signal } = new AbortController();
const PASSWORD = 'c0rrect "horse" & <battery>/ü';
const MountOptions = { FSType: 'nfs', MountFlags: ['ro', 'vers=4,key=open-sesame'] };
const Usage = { AccessMode: 'single-node-writer', AttachmentMode: 'file-system', MountOptions };

/** It has what any call needs. */
const VOLUME = {
  ...{ ExternalID: 'v', ExternalNodeID: 'n', Usage, Usages: [Usage], ReadOnly: true, Secrets: { password: PASSWORD } },
  ...{ Context: null, PublishContext: null, Parameters: null, StagingPath: '/s', TargetPath: '/t' },
  ...{ Name: 'db', MinBytes: 0, MaxBytes: 0, SnapshotID: '', CloneID: '' },
  ...{ RequiredTopologies: [], PreferredTopologies: [] },
};

const VOLUME_CALLS = {
  CreateVolume: ({ controller }, more = {}) => controller.create({ ...VOLUME, ...more }, signal),
  DeleteVolume: ({ controller }) => controller.delete(VOLUME, signal),
  ValidateVolumeCapabilities: ({ controller }) => controller.validate(VOLUME, signal),
  ControllerPublishVolume: ({ controller }) => controller.publish(VOLUME, signal),
  ControllerUnpublishVolume: ({ controller }, more = {}) => controller.unpublish({ ...VOLUME, ...more }, signal),
  NodeStageVolume: ({ node }) => node.stage(VOLUME, signal),
  NodeUnstageVolume: ({ node }) => node.unstage(VOLUME, signal),
  NodePublishVolume: ({ node }) => node.publish(VOLUME, signal),
  NodeUnpublishVolume: ({ node }) => node.unpublish(VOLUME, signal),
};

const offering = (...types: unknown[]) => ({ capabilities: types.map((type) => ({ rpc: { type } })) });

const USUAL = {
  GetPluginInfo: { name: 'disks.example' },
  ControllerGetCapabilities: offering('CREATE_DELETE_VOLUME', 'PUBLISH_UNPUBLISH_VOLUME'),
  NodeGetCapabilities: offering('STAGE_UNSTAGE_VOLUME'),
  CreateVolume: { volume: { volumeId: 'v' } },
};

/** It stands still but for pauses, which it notes and skips. Each look adds the next of `creep`. */
function hastyClock() {
  let time = 0;
  const clock = neverSet({
    pausesMs: [],
    creep: [],
    now: () => (time += clock.creep.shift() ?? 0),
    at(when, wake) {
      clock.pausesMs.push((when - time) / MILLISECOND);
      time = when;
      const timer = setImmediate(wake);
      return () => clearImmediate(timer);
    },
  });
  return clock;
}

function connect(socket = join(temporaryFolder(), 'csi.sock')) {
  const clock = hastyClock();
  const connection = connectToPlugin(socket, clock);
  onTestFinished(connection.close);
  return { ...connection, socket, clock };
}

/** An answer is a message, its bytes, or a handler. `seen` has the calls that came, by name. */
async function plugin(changes = {}, connection = connect(), at = connection.socket) {
  const answers = { ...USUAL, ...changes };
  const seen = Object.fromEntries(Object.keys(METHODS).map((name) => [name, []]));
  const [methods, handlers] = [{}, {}];
  for (const [name, method] of Object.entries(METHODS)) {
    methods[name] = {
      ...method,
      requestDeserialize: (bytes) => ({ ...method.requestDeserialize(bytes), hex: bytes.toString('hex') }),
      responseSerialize: (answer) => (Buffer.isBuffer(answer) ? answer : method.responseSerialize(answer)),
    };
    handlers[name] = (call, reply) => {
      seen[name].push({ ...call.request, secondsLeft: (call.getDeadline() - Date.now()) / 1000 });
      const answer = answers[name] ?? {};
      return typeof answer === 'function' ? answer(call, reply) : reply(null, answer);
    };
  }
  return { ...connection, answers, seen, server: await serveCsi(at, handlers, methods) };
}

const failing =
  (code: string, details = 'no') =>
  (_call, reply) =>
    reply({ code: status[code], details });

async function failureOf(call: Promise<unknown>) {
  const error = await call.then(undefined, (error) => error);
  expect(error).toBeInstanceOf(CsiError);
  return error as CsiError;
}

describe('requests', () => {
  test("have the specification's field numbers", async () => {
    const disks = await plugin();
    const Usage = { AccessMode: 'multi-node-multi-writer', AttachmentMode: 'block-device', MountOptions };
    const maps = { PublishContext: { a: 'b' }, Secrets: { c: 'd' }, Context: { e: 'f' } };
    await disks.node.publish({ ...VOLUME, ...maps, Usage }, signal);
    const fields = '0a0176 12060a0161120162 1a022f73 22022f74 2a060a001a020805 3001 3a060a0163120164 42060a0165120166';
    expect(disks.seen.NodePublishVolume[0].hex).toBe(fields.replaceAll(' ', ''));
  });

  test('heed what the plugin cannot do, and overlook capabilities that are newer than we are', async () => {
    const disks = await plugin({ ControllerGetCapabilities: offering(99), NodeGetCapabilities: offering(99) });
    for (const [name, call] of Object.entries(VOLUME_CALLS)) if (name.match(/ublish|tage/)) await call(disks);
    const made = Object.keys(VOLUME_CALLS).filter((name) => disks.seen[name].length > 0);
    expect(made).toEqual(['NodePublishVolume', 'NodeUnpublishVolume']);
    expect(disks.seen.NodePublishVolume[0]).toMatchObject({ stagingTargetPath: '', readonly: true });
    await expect(VOLUME_CALLS.CreateVolume(disks)).rejects.toThrow('lacks the capability CREATE_DELETE_VOLUME');
  });

  test('ask for a read-only attachment only where that is offered, and never detach from every node', async () => {
    const disks = await plugin();
    await VOLUME_CALLS.ControllerPublishVolume(disks);
    disks.answers.ControllerGetCapabilities = offering('PUBLISH_UNPUBLISH_VOLUME', 'PUBLISH_READONLY');
    await VOLUME_CALLS.ControllerPublishVolume(disks);
    expect(disks.seen.ControllerPublishVolume.map(({ readonly }) => readonly)).toEqual([false, true]);
    await expect(VOLUME_CALLS.ControllerUnpublishVolume(disks, { ExternalNodeID: '' })).rejects.toThrow('not known');
    expect(disks.seen.ControllerUnpublishVolume).toEqual([]);
  });

  test('carry sizes beyond 32 bits both ways', async () => {
    const size = 5 * 2 ** 40 + 1;
    const disks = await plugin({ CreateVolume: { volume: { volumeId: 'v', capacityBytes: size } } });
    expect(await VOLUME_CALLS.CreateVolume(disks, { MinBytes: size })).toMatchObject({ Capacity: size });
    expect(disks.seen.CreateVolume[0].capacityRange).toEqual({ requiredBytes: size, limitBytes: 0 });
  });
});

describe('a deadline', () => {
  test('goes with every call', async () => {
    const disks = await plugin({ NodeGetInfo: { nodeId: 'n' } });
    const { identity, node } = disks;
    for (const call of Object.values(VOLUME_CALLS)) await call(disks);
    for (const ask of [identity.info, identity.capabilities, identity.probe, node.info]) await ask(signal);
    for (const [name, [{ secondsLeft }]] of Object.entries(disks.seen)) {
      const [least, most] = name in VOLUME_CALLS ? [11, 121] : [0, 11];
      expect(secondsLeft, name).toSatisfy((seconds) => seconds > least && seconds < most);
    }
  });

  test('ends the wait for a plugin that is silent', async () => {
    const disks = await plugin({ NodeUnpublishVolume() {} });
    disks.clock.creep = [0, 2 * MINUTE - 30 * MILLISECOND];
    expect(await failureOf(VOLUME_CALLS.NodeUnpublishVolume(disks))).toMatchObject({
      message: 'NodeUnpublishVolume failed with DEADLINE_EXCEEDED: the plugin did not answer within 2m0s',
      mayPass: true,
    });
  });

  test('covers all the tries together', async () => {
    const disks = await plugin();
    disks.answers.NodeUnpublishVolume = (call, reply) => {
      disks.clock.creep = [MINUTE];
      failing('ABORTED')(call, reply);
    };
    expect(await failureOf(VOLUME_CALLS.NodeUnpublishVolume(disks))).toMatchObject({ code: 'ABORTED', mayPass: true });
    expect(disks.seen.NodeUnpublishVolume.map(({ secondsLeft }) => secondsLeft > 61)).toEqual([true, false]);
  });

  test('is not waited for once the answer is unwanted, and the plugin is told', async () => {
    const wanted = new AbortController();
    let told;
    const disks = await plugin({
      NodeUnpublishVolume(call) {
        told = once(call, 'cancelled');
        wanted.abort();
      },
    });
    await expect(disks.node.unpublish(VOLUME, wanted.signal)).rejects.toThrow('no longer wanted');
    await told;
    await expect(disks.node.unpublish(VOLUME, wanted.signal)).rejects.toThrow('no longer wanted');
    expect(disks.seen.NodeUnpublishVolume).toHaveLength(1);
  });
});

describe('a failure', () => {
  const CODES = Object.keys(status).filter((name) => /^[A-Z_]{3,}$/.test(name));
  const UNDECIDED = ['CANCELLED', 'DEADLINE_EXCEEDED', 'ABORTED', 'UNAVAILABLE'];
  /** Where the specification's remedy is to wait for something else to end. */
  const PASSING = {
    Probe: ['FAILED_PRECONDITION'],
    CreateVolume: ['RESOURCE_EXHAUSTED'],
    DeleteVolume: ['FAILED_PRECONDITION'],
    ControllerPublishVolume: ['RESOURCE_EXHAUSTED', 'FAILED_PRECONDITION'],
    NodeStageVolume: ['FAILED_PRECONDITION'],
    NodePublishVolume: ['FAILED_PRECONDITION'],
  };

  test.each(Object.keys(METHODS))('of %s is retried only as the specification allows', (method) => {
    const codes = (retry) => CODES.filter((code) => rulingOn(method, code).retry === retry);
    expect([codes('soon'), codes('later')]).toEqual([UNDECIDED, PASSING[method] ?? []]);
  });

  test('is retried at once, left for later or final, by its code', async () => {
    const disks = await plugin();
    expect(CODES).toHaveLength(16);
    for (const code of CODES) {
      disks.answers.ControllerPublishVolume = failing(code);
      const error = await failureOf(VOLUME_CALLS.ControllerPublishVolume(disks));
      expect([error.code, disks.seen.ControllerPublishVolume.splice(0).length, error.mayPass]).toEqual([
        code,
        UNDECIDED.includes(code) ? MOST_TRIES : 1,
        [...UNDECIDED, ...PASSING.ControllerPublishVolume].includes(code),
      ]);
    }
  });

  test('is retried with the same request, after longer and longer pauses', async () => {
    const disks = await plugin();
    const calls = disks.seen.NodeStageVolume;
    disks.answers.NodeStageVolume = (call, reply) =>
      calls.length < 4 ? failing('ABORTED')(call, reply) : reply(null, {});
    await VOLUME_CALLS.NodeStageVolume(disks);
    expect([disks.clock.pausesMs, new Set(calls.map(({ hex }) => hex)).size]).toEqual([[100, 200, 400], 1]);
  });

  test('of a probe is not retried', async () => {
    const disks = await plugin({ Probe: failing('UNAVAILABLE', 'starting') });
    await expect(disks.identity.probe(signal)).rejects.toThrow('Probe failed with UNAVAILABLE: starting');
    expect(disks.seen.Probe).toHaveLength(1);
  });

  test('is told on one line of bounded length, with what its code means for the call', async () => {
    const disks = await plugin({ DeleteVolume: failing('FAILED_PRECONDITION', `a\n\x1b[2Jb ${'c'.repeat(5000)}`) });
    expect((await failureOf(VOLUME_CALLS.DeleteVolume(disks))).message).toMatch(
      /^DeleteVolume failed with FAILED_PRECONDITION \(the volume is in use, or has snapshots\): a \[2Jb c{993}…$/,
    );
  });
});

describe('secrets and mount flags', () => {
  const TELLTALES = /c0rrect|horse|battery|YzBycmVjd|sesame|vers=|\bro\b/;

  test.each(Object.keys(VOLUME_CALLS))('are not in an error of %s that repeats the request', async (name) => {
    const echo = (call, reply) => failing('INTERNAL', JSON.stringify({ ...call.request, hex: 0 }))(call, reply);
    const error = await failureOf(VOLUME_CALLS[name](await plugin({ [name]: echo })));
    expect(error.message).toMatch(/"(volumeId|name)":"(v|db)"/);
    expect(inspect({ ...error, message: error.message, cause: error.cause })).not.toMatch(TELLTALES);
  });

  test.each([
    ['as they are', `${PASSWORD} -o ro,vers=4,key=open-sesame`],
    ['in part', 'bad key open-sesame'],
    ["in Go's JSON", String.raw`c0rrect \"horse\" \u0026 \u003cbattery\u003e/ü`],
    ['in a URL', `smb://me:${encodeURIComponent(PASSWORD)}@host`],
    ['in base64', Buffer.from(PASSWORD).toString('base64')],
  ])('are hidden %s, even by a later call that does not carry them', async (_, words) => {
    const disks = await plugin({ NodeUnpublishVolume: failing('INTERNAL', `error from root: ${words}`) });
    await VOLUME_CALLS.NodePublishVolume(disks);
    const { message } = await failureOf(VOLUME_CALLS.NodeUnpublishVolume(disks));
    expect(message).toMatch(/error from root: .*\[REDACTED]/);
    expect(message).not.toMatch(TELLTALES);
  });

  test('are hidden in an objection', async () => {
    const disks = await plugin({ ValidateVolumeCapabilities: { message: `${PASSWORD} is wrong` } });
    expect(await VOLUME_CALLS.ValidateVolumeCapabilities(disks)).toBe('[REDACTED] is wrong');
  });
});

describe('an answer that makes no sense', () => {
  test.each([
    ['is cut short', Buffer.from('0a7f01', 'hex'), 'is not a CSI message'],
    ['is text', Buffer.from('<html>Not found</html>'), 'is not a CSI message'],
    ['is huge', { publishContext: { a: 'x'.repeat(2 ** 22) } }, 'is not a CSI message of at most 4 MiB'],
  ])('is final if it %s', async (_, answer, fault) => {
    const disks = await plugin({ ControllerPublishVolume: answer });
    expect(await failureOf(VOLUME_CALLS.ControllerPublishVolume(disks))).toMatchObject({
      message: `The plugin's answer to ControllerPublishVolume ${fault}`,
      mayPass: false,
    });
    expect(disks.seen.ControllerPublishVolume).toHaveLength(1);
  });

  test('is named by the field that it lacks', async () => {
    const disks = await plugin({ GetPluginInfo: {}, CreateVolume: {} });
    await expect(disks.identity.info(signal)).rejects.toThrow('answer to GetPluginInfo has no name');
    await expect(disks.node.info(signal)).rejects.toThrow('answer to NodeGetInfo has no node id');
    await expect(VOLUME_CALLS.CreateVolume(disks)).rejects.toThrow('answer to CreateVolume has no volume id');
  });

  test('does not confirm a volume in another mode', async () => {
    const volumeCapabilities = [{ block: {}, accessMode: { mode: 'SINGLE_NODE_WRITER' } }];
    const disks = await plugin({ ValidateVolumeCapabilities: { confirmed: { volumeCapabilities } } });
    expect(await VOLUME_CALLS.ValidateVolumeCapabilities(disks)).toMatch('does not confirm single-node-writer access');
  });
});

describe('the socket', () => {
  async function listening(server, socket: string) {
    onTestFinished(() => void server.close());
    await once(server.listen(socket), 'listening');
    return server;
  }

  async function leftBehind(socket: string) {
    const server = await listening(createServer(), `${socket}~`);
    renameSync(`${socket}~`, socket);
    server.close();
  }

  const inHttp2 = (treat) => (socket: string) =>
    listening(
      createHttp2Server().on('stream', (stream) => treat(stream.on('error', () => {}))),
      socket,
    );
  const HUNG_UP = 'the plugin hung up without an answer at ';

  test.each([
    ['is missing', () => {}, 'the plugin has not made its socket, '],
    ['was left by a plugin that died', leftBehind, 'nothing answers in gRPC at '],
    ['is a plain file', (socket) => writeFileSync(socket, ''), 'nothing answers in gRPC at '],
    ['speaks HTTP/1', (socket) => listening(createHttpServer(), socket), 'nothing answers in gRPC at '],
    ['closes during the call', inHttp2((stream) => stream.session.destroy()), HUNG_UP],
    ['breaks off the call', inHttp2((stream) => stream.destroy(new Error('panic'))), HUNG_UP],
  ])('is named if it %s, which may pass', async (_, prepare, words) => {
    const disks = connect();
    await prepare(disks.socket);
    expect(await failureOf(VOLUME_CALLS.NodeUnpublishVolume(disks))).toMatchObject({
      message: `NodeUnpublishVolume failed with UNAVAILABLE: ${words}${disks.socket}`,
      mayPass: true,
    });
  });

  test.each([200, 404])('may be that of a web server, which answers %d', async (code) => {
    const disks = connect();
    await inHttp2((stream) => {
      stream.resume().respond({ ':status': code });
      stream.end('<html>It works</html>');
    })(disks.socket);
    await expect(disks.identity.probe(signal)).rejects.toThrow("The plugin's answer to Probe is not a CSI message");
  });

  test('answers as soon as the plugin is back', async () => {
    const disks = await plugin();
    disks.server.forceShutdown();
    await expect.poll(() => existsSync(disks.socket)).toBe(false);
    await failureOf(disks.identity.probe(signal));
    expect(await (await plugin({}, disks)).identity.probe(signal)).toBe(true);
  });

  test.each(['a b%20?#:é', 'deep/'.repeat(40)])('may be in the folder %s', async (folder) => {
    const socket = join(temporaryFolder(), folder, 'csi.sock');
    mkdirSync(dirname(socket), { recursive: true });
    const handy = join(temporaryFolder(), 'csi.sock');
    const disks = await plugin({}, connect(socket), handy);
    renameSync(handy, socket);
    expect(await disks.identity.info(signal)).toMatchObject({ name: 'disks.example' });
    disks.close();
    const { path } = shortPathTo(dirname(socket), 'csi.sock');
    expect([existsSync(socket), existsSync(path)]).toEqual([true, path === socket]);
  });
});

test('the built program has no gRPC library, and reaches for one only to call a plugin', () => {
  const built = (name: string) => readFileSync(new URL(`../../../dist/${name}`, import.meta.url), 'utf8');
  const [program, apart] = [built('program.js').replaceAll('\n', ''), built('grpc.cjs')];
  for (const sign of ['grpc-node-js', 'invalid wire type', 'package csi.v1'])
    expect([sign, program.includes(sign), apart.includes(sign)]).toEqual([sign, false, true]);
  expect(program.match(/(\(\)=>)?__toESM\(require_grpc\(/g)).toEqual(['()=>__toESM(require_grpc(']);
  // Health checks have a client of their own, in a file of the same name.
  expect(program.includes('grpc.health.v1.Health')).toBe(true);
});
