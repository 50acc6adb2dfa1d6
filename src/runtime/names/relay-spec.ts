// The DNS relay's container: the holder's image, with the host's Node.js and one script mounted in it.

import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { nameServersIn, type RelayOrder } from '../../model/services/dns-relay.ts';
import { CLUSTER_LABEL } from '../drivers/docker/container-spec.ts';
import { suppliedMount } from '../drivers/docker/mounts.ts';
import { readText } from '../files.ts';
import { ownNode, readOnlyMount } from '../host/own-node.ts';
import { HOLDER_IMAGE } from '../network/holder-image.ts';
import { AGENT_SOCKET } from './relay-desk.ts';

const SCRIPT = 'dns-relay.cjs';
const SOCKET_FOLDER = '/agent';
/** It only passes bytes on, so it needs few threads and little heap. */
const NODE_FLAGS = ['--v8-pool-size=1', '--max-semi-space-size=1'];

/** Where systemd-resolved lists the servers behind its stub. Docker gives those to containers. */
const BEHIND_THE_STUB = '/run/systemd/resolve/resolv.conf';
/** What Docker gives containers when all the host's servers are on loopback. */
const DOCKERS_LAST_RESORT = ['8.8.8.8', '8.8.4.4', '2001:4860:4860::8888', '2001:4860:4860::8844'];

export interface RelaySite {
  readonly clusterId: string;
  readonly socketFolder: string;
  readonly gateway: string;
}

export async function relaySpec({ clusterId, socketFolder, gateway }: RelaySite): Promise<object> {
  const node = await ownNode();
  const order: RelayOrder = {
    agentSocket: posix.join(SOCKET_FOLDER, AGENT_SOCKET),
    hostAddress: gateway,
    hostServers: hostServers(),
  };
  const mounts = [
    ...node.mounts,
    readOnlyMount(fileURLToPath(new URL(SCRIPT, import.meta.url)), `/${SCRIPT}`),
    readOnlyMount(socketFolder, SOCKET_FOLDER),
  ];
  return {
    Image: HOLDER_IMAGE,
    Cmd: [node.program, ...NODE_FLAGS, `/${SCRIPT}`, JSON.stringify(order)],
    Env: Object.entries(node.environment).map(([name, value]) => `${name}=${value}`),
    // Only the agent's user may reach its socket.
    User: `${process.getuid?.()}:${process.getgid?.()}`,
    StopSignal: 'SIGKILL',
    Labels: { [CLUSTER_LABEL]: clusterId },
    HostConfig: {
      NetworkMode: 'bridge',
      Mounts: mounts.map(suppliedMount),
      // It may be on several networks, and must not join them to each other.
      Sysctls: { 'net.ipv4.ip_unprivileged_port_start': '0', 'net.ipv4.ip_forward': '0' },
      UsernsMode: 'host',
      CapDrop: ['ALL'],
      SecurityOpt: ['no-new-privileges', 'label=disable'],
      ReadonlyRootfs: true,
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } },
    },
  };
}

function hostServers(): string[] {
  const listed = nameServersIn(readText('/etc/resolv.conf') ?? '');
  if (listed.some((server) => !/^(127\.|::1$)/.test(server))) return listed;
  return [...nameServersIn(readText(BEHIND_THE_STUB) ?? ''), ...DOCKERS_LAST_RESORT];
}
