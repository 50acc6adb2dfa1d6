import { CONNECT_TIMEOUT } from './connect/gateway.ts';
import { defaultServiceName } from './derive.ts';
import { type Block, type Contents, type Field, mapBlocks, unsetValue } from './fields.ts';
import { inherit, isLongRunning } from './inherit.ts';
import { isEmpty } from './kinds.ts';
import { job as jobBlock } from './schema/job.ts';
import type { WrittenGroup, WrittenJob, WrittenService } from './types.ts';

/** Wherever they occur, these get their defaults only when the job is submitted. */
const LEFT_TO_SERVER = new Set([
  ...['Datacenters', 'SubmitTime', 'DispatchIdempotencyToken', 'Payload', 'PreventRescheduleOnLost', 'Identity'],
  ...['DiskMB', 'IOPS', 'MemoryMaxMB', 'SecretsMB', 'MBits', 'HostNetwork', 'MeshGateway'],
]);

/**
 * What Nomad's API calls canonical: still the job as written, but with its defaults and what its blocks inherit.
 * Unlike `completeJob`, it adds nothing that is the server's to decide, such as constraints and sidecar tasks.
 */
export function canonicalJob(written: WrittenJob): WrittenJob {
  const job = fill(jobBlock, inherit(written)) as WrittenJob;
  return {
    ...job,
    NodePool: written.NodePool ?? '',
    // A job that no server has seen has none of the statuses.
    Status: written.Status ?? ('' as WrittenJob['Status']),
    Update: written.Update || isLongRunning(job.Type ?? 'service') ? job.Update : null,
    Migrate: written.Migrate,
    Reschedule: written.Reschedule,
    Periodic: job.Periodic && { ...job.Periodic, Specs: job.Periodic.Specs ?? [] },
    TaskGroups: job.TaskGroups?.map((group) => canonicalGroup(group, job)) ?? null,
  };
}

function canonicalGroup(group: WrittenGroup, job: WrittenJob): WrittenGroup {
  const servicesOf = ({ Services }: Pick<WrittenGroup, 'Services'>, task?: string | null): WrittenService[] | null =>
    Services?.map((service) => canonicalService(service, defaultServiceName(job.Name, group.Name, task))) ?? null;
  return {
    ...group,
    Services: servicesOf(group),
    Tasks:
      group.Tasks?.map((task) => ({
        ...task,
        Services: servicesOf(task, task.Name),
        Identities: task.Identities ?? (task.Identity && []),
      })) ?? null,
  };
}

function canonicalService(service: WrittenService, defaultName: string): WrittenService {
  const named = { ...service, Name: service.Name || defaultName, Namespace: null };
  const { Connect } = service;
  if (!Connect?.Gateway?.Proxy) return named;
  const proxy = { ...Connect.Gateway.Proxy, ConnectTimeout: Connect.Gateway.Proxy.ConnectTimeout ?? CONNECT_TIMEOUT };
  return { ...named, Connect: { ...Connect, Gateway: { ...Connect.Gateway, Proxy: proxy } } };
}

const fill = (block: Block, contents: Contents): Contents =>
  Object.fromEntries(
    block.written.map(([key, field]) => {
      const given = contents[key] ?? null;
      return [key, LEFT_TO_SERVER.has(key) && !given ? (given ?? unsetValue(field)) : fillField(field, given)];
    }),
  );

function fillField(field: Field, given: unknown): unknown {
  if (field.holds === 'value') {
    const value = given ?? field.default ?? unsetValue(field);
    return isEmpty(value) ? (field.ifEmpty ?? value) : value;
  }
  const blocks = given ?? (field.holds === 'block' && field.always ? {} : null);
  return blocks && mapBlocks(field, blocks, (each) => fill(field.block, each));
}
