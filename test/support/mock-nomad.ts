// A stand-in for a real cluster's API, with records of the shape and size that Nomad gives. It only answers reads.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { MILLISECOND, toTimestamp } from '../../src/base/time.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { jobFromJson } from '../../src/jobspec/from-json.ts';
import type { Job, TaskGroup } from '../../src/jobspec/types.ts';
import { eventAt } from '../../src/model/allocations/task-state.ts';
import { DEFAULT_SCHEDULER_CONFIG } from '../../src/model/scheduling/scheduler-config.ts';

type Row = { readonly ID: string } & Readonly<Record<string, unknown>>;
type MockNode = Row & { readonly Name: string; readonly Address: string };

const INDEX = 900_000;
const LONG_AGO = (Date.now() - 86_400_000) * MILLISECOND;

const idOf = (name: string): string =>
  createHash('md5')
    .update(name)
    .digest('hex')
    .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

export const numbered = (count: number, name: string, value: string): Record<string, string> =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${name}${at}`, `${value}-${at}`]));

const DRIVER = { Detected: true, Healthy: true, HealthDescription: 'Healthy', UpdateTime: toTimestamp(LONG_AGO) };

const ATTRIBUTES = {
  'kernel.name': 'linux',
  'nomad.version': '1.11.3',
  'nomad.service_discovery': 'true',
  'consul.version': '1.20.1',
  'consul.grpc': '8502',
  'vault.version': '1.18.0',
  ...Object.fromEntries(
    ['bridge', 'firewall', 'host-local', 'loopback', 'portmap'].map((name) => [
      `plugins.cni.version.${name}`,
      'v1.6.0',
    ]),
  ),
  ...numbered(90, 'platform.detail.number', 'a value of a usual length'),
};

export class MockNomad {
  /** As `GET /v1/nodes?...`. */
  readonly requests: string[] = [];
  /** Gives a status to refuse a request with. It may take its time. */
  intercept: (url: URL) => number | undefined | Promise<number | undefined> = () => undefined;
  /** Below what the client asks for, it makes more pages. */
  mostPerPage = Infinity;
  readonly csiVolumes: Row[] = [];
  readonly #nodes = new Map<string, MockNode>();
  readonly #jobs = new Map<string, Job>();
  readonly #allocations: Row[] = [];
  readonly #versions = new Map<string, Job>();
  readonly #server = createServer(async ({ method, url = '' }, response) => {
    this.requests.push(`${method} ${url}`);
    const asked = new URL(url, 'http://localhost');
    const refusal = method === 'GET' ? await this.intercept(asked) : 405;
    const found = this.#find(asked.pathname.split('/').slice(2).map(decodeURIComponent));
    if (refusal || !found) return void response.writeHead(refusal ?? 404).end('Refused');
    const from = Number(asked.searchParams.get('next_token'));
    const to = from + Math.min(Number(asked.searchParams.get('per_page')) || Infinity, this.mostPerPage);
    if (Array.isArray(found) && to < found.length) response.setHeader('X-Nomad-NextToken', to);
    response
      .setHeader('X-Nomad-Index', INDEX)
      .end(JSON.stringify(Array.isArray(found) ? found.slice(from, to) : found));
  });

  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  addNode(Name: string, fields: object = {}, resources: object = {}): MockNode {
    const number = this.#nodes.size + 1;
    const Address = `10.0.${number >> 8}.${number & 255}`;
    const address = { Address, Alias: 'default', Family: 'ipv4', Gateway: '', ReservedPorts: '' };
    const node = {
      ...{ ID: idOf(Name), Name, Address, Datacenter: 'dc1', NodeClass: '', NodePool: 'default', Meta: {} },
      ...{ Status: 'ready', SchedulingEligibility: 'eligible', Drain: false, DrainStrategy: null, LastDrain: null },
      ...{ HTTPAddr: `${Address}:4646`, StatusUpdatedAt: 1, CreateIndex: 10, ModifyIndex: 20 },
      Attributes: { ...ATTRIBUTES, 'unique.hostname': Name, 'unique.network.ip-address': Address },
      Drivers: Object.fromEntries(
        ['docker', 'exec', 'raw_exec', 'qemu'].map((name) => [name, { ...DRIVER, Attributes: numbered(4, name, 'v') }]),
      ),
      NodeResources: {
        Cpu: { CpuShares: 32_000, TotalCpuCores: 16, ReservableCpuCores: [...Array(16).keys()] },
        Memory: { MemoryMB: 65_536 },
        Disk: { DiskMB: 500_000 },
        Networks: [{ Mode: 'host', Device: 'eth0', IP: Address }, { Mode: 'bridge' }],
        NodeNetworks: [{ Mode: 'host', Device: 'eth0', MacAddress: '', Speed: 1000, Addresses: [address] }],
        ...{ MinDynamicPort: 20_000, MaxDynamicPort: 32_000, Devices: null, ...resources },
      },
      ReservedResources: {
        Cpu: { CpuShares: 0, ReservedCpuCores: null },
        ...{ Memory: { MemoryMB: 0 }, Disk: { DiskMB: 0 }, Networks: { ReservedHostPorts: '' } },
      },
      ...fields,
    };
    this.#nodes.set(node.ID, node);
    return node;
  }

  /** Stores a job in the API's JSON, as its next version. */
  addJob(written: object): Job {
    const job = completeJob(jobFromJson(written));
    const Version = (this.#jobs.get(job.ID)?.Version ?? -1) + 1;
    const indexes = { CreateIndex: 100, ModifyIndex: 100 + Version, JobModifyIndex: 100 + Version };
    const stored: Job = { ...job, ...indexes, Version, Status: 'running', Stable: true, SubmitTime: LONG_AGO };
    this.#jobs.set(job.ID, stored);
    return stored;
  }

  /** A healthy allocation of the job's first group. Its tasks get `devices`, and their events say `message`. */
  place(job: Job, index: number, node: MockNode, { message = 'Task started', devices = null as unknown } = {}): Row {
    const group = job.TaskGroups[0] as TaskGroup;
    const Name = `${job.ID}.${group.Name}[${index}]`;
    const byTask = (make: (task: TaskGroup['Tasks'][number]) => unknown): object =>
      Object.fromEntries(group.Tasks.map((task) => [task.Name, make(task)]));
    const Events = ['Received', 'Task Setup', 'Downloading Artifacts', 'Driver', 'Started'].map((Type) =>
      eventAt(LONG_AGO, { Type, DisplayMessage: message, Message: message, Details: { message } }),
    );
    const Ports = (group.Networks?.[0]?.DynamicPorts ?? []).map(({ Label }, at) => ({
      Label,
      HostIP: node.Address,
      Value: 20_000 + ((this.#allocations.length * 2 + at) % 11_987),
    }));
    const allocation = {
      ...{ ID: idOf(Name + node.ID), Name, EvalID: idOf(job.ID), Namespace: job.Namespace, JobID: job.ID },
      ...{ JobType: job.Type, JobVersion: job.Version, TaskGroup: group.Name, NodeID: node.ID, NodeName: node.Name },
      ...{ DesiredStatus: 'run', DesiredDescription: '', DesiredTransition: {}, ClientStatus: 'running' },
      ...{ NextAllocation: '', CreateIndex: 500, ModifyIndex: 600, CreateTime: LONG_AGO, ModifyTime: LONG_AGO },
      DeploymentStatus: { Healthy: true, Canary: false, Timestamp: toTimestamp(LONG_AGO), ModifyIndex: 600 },
      AllocatedResources: {
        Tasks: byTask(({ Resources: { CPU, MemoryMB } }) => ({
          Cpu: { CpuShares: CPU, ReservedCores: null },
          ...{ Memory: { MemoryMB, MemoryMaxMB: 0 }, Networks: null, Devices: devices },
        })),
        TaskLifecycles: byTask(({ Lifecycle }) => Lifecycle),
        Shared: { DiskMB: group.EphemeralDisk.SizeMB, Networks: group.Networks, Ports },
      },
      TaskStates: byTask(() => ({
        ...{ State: 'running', Failed: false, Restarts: 0, LastRestart: null, Paused: '', Events },
        ...{ StartedAt: toTimestamp(LONG_AGO), FinishedAt: null },
      })),
    };
    this.#allocations.push(allocation);
    this.#versions.set(allocation.ID, job);
    return allocation;
  }

  #find([kind = '', id = '', volumeId]: readonly string[]): unknown {
    const answers: Readonly<Record<string, () => unknown>> = {
      nodes: () => [...this.#nodes.values()].map(({ Attributes: _, Meta: __, ...stub }) => stub),
      node: () => (id === 'pools' ? [] : this.#nodes.get(id)),
      namespaces: () => [...new Set([...this.#jobs.values()].map((job) => job.Namespace))].map((Name) => ({ Name })),
      operator: () => ({ SchedulerConfig: { ...DEFAULT_SCHEDULER_CONFIG, SchedulerAlgorithm: 'spread' } }),
      jobs: () => [...this.#jobs.values()].map(({ TaskGroups: _, ...stub }) => stub),
      job: () => this.#jobs.get(id),
      allocations: () => this.#allocations,
      allocation: () => ({ ...this.#allocations.find(({ ID }) => ID === id), Job: this.#versions.get(id) }),
      volumes: () => this.csiVolumes,
      volume: () => this.csiVolumes.find(({ ID }) => ID === volumeId),
      deployments: () => [],
      evaluations: () => [],
      regions: () => ['global'],
    };
    return answers[kind]?.();
  }
}
