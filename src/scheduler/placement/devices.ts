// Only a real cluster's nodes have devices, so this serves rehearsals and dry runs.

import { mapValues } from '../../base/collections.ts';
import type { Task, TaskGroup } from '../../jobspec/types.ts';
import {
  type AllocatedDevice,
  type AllocatedResources,
  deviceKey,
} from '../../model/allocations/allocated-resources.ts';
import type { Node, NodeDevice } from '../../model/nodes/node.ts';
import type { Ledger } from './ledger.ts';

type DeviceRequest = NonNullable<Task['Resources']['Devices']>[number];

export type DeviceOffer =
  | { readonly byTask: ReadonlyMap<string, readonly AllocatedDevice[]> }
  | { readonly unmet: DeviceRequest; readonly free: number };

export const wantsDevices = ({ Tasks }: TaskGroup): boolean => Tasks.some(({ Resources }) => Resources.Devices);

/** A job names one as `type`, `vendor/type` or `vendor/type/name`. */
export const devicesNamed = (wanted: string, { NodeResources }: Node): NodeDevice[] =>
  (NodeResources.Devices ?? []).filter(({ Vendor, Type, Name }) =>
    [Type, `${Vendor}/${Type}`, `${Vendor}/${Type}/${Name}`].includes(wanted),
  );

/** Each request is met from one kind of device. Nothing is reserved. */
export function offerDevices({ Tasks }: TaskGroup, node: Node, ledger: Ledger): DeviceOffer {
  const byTask = new Map<string, AllocatedDevice[]>();
  const offered = new Set<string>();
  const freeOf = (device: NodeDevice): string[] =>
    (device.Instances ?? []).flatMap(({ ID, Healthy }) => {
      const key = deviceKey(node.ID, device, ID);
      return Healthy && !offered.has(key) && !ledger.isDeviceTaken(key) ? ID : [];
    });
  for (const task of Tasks) {
    for (const request of task.Resources.Devices ?? []) {
      const kinds = devicesNamed(request.Name, node);
      const device = kinds.find((each) => freeOf(each).length >= request.Count);
      if (!device) return { unmet: request, free: Math.max(0, ...kinds.map((each) => freeOf(each).length)) };
      const DeviceIDs = freeOf(device).slice(0, request.Count);
      for (const id of DeviceIDs) offered.add(deviceKey(node.ID, device, id));
      const { Vendor, Type, Name } = device;
      byTask.set(task.Name, [...(byTask.get(task.Name) ?? []), { Vendor, Type, Name, DeviceIDs }]);
    }
  }
  return { byTask };
}

export function withDevices(
  resources: AllocatedResources,
  group: TaskGroup,
  node: Node,
  ledger: Ledger,
): AllocatedResources {
  if (!wantsDevices(group)) return resources;
  const offer = offerDevices(group, node, ledger);
  if ('unmet' in offer) throw new Error(`node ${node.Name} was chosen without a free ${offer.unmet.Name}`);
  const Tasks = mapValues(resources.Tasks, (task, name) => ({ ...task, Devices: offer.byTask.get(name) ?? null }));
  return { ...resources, Tasks };
}
