import { UserError } from '../../base/errors.ts';
import { oneNamespace } from '../../model/access/namespace.ts';
import type { StoredAt } from '../../model/volumes/csi-calls.ts';
import type { CsiVolumeInUse, CsiVolumeKey, CsiVolumeSpec } from '../../model/volumes/csi-volume.ts';
import { type Api, route } from '../api/api.ts';
import type { VolumeChange } from './volumes.ts';

export interface Submitted {
  /** Some versions of Nomad give none for a registration. */
  readonly Volumes?: readonly CsiVolumeInUse[] | null;
  readonly Warnings?: string;
}

export async function submitCsiVolume(
  api: Api,
  verb: 'create' | 'register',
  spec: CsiVolumeSpec,
  change: VolumeChange,
): Promise<Submitted> {
  if (change.id !== undefined)
    throw new UserError('-id is only for host volumes.', {
      code: 'invalid',
      next: "Give a CSI volume's id in its file.",
    });
  const Namespace = oneNamespace(api.within(spec.Namespace).scope.namespace, 'A volume');
  const path = route`/v1/volume/csi/${spec.ID}` + (verb === 'create' ? '/create' : '');
  const body = { Volumes: [{ ...spec, Namespace }], PolicyOverride: change['policy-override'] };
  return (await api.put<Submitted | null>(path, body, { namespace: Namespace })) ?? {};
}

/** The secrets go in a header, as Nomad has it, and so stay out of any log of addresses. */
export async function deleteCsiVolume(
  api: Api,
  { ID, Namespace }: CsiVolumeKey,
  secrets: NonNullable<StoredAt['Secrets']>,
): Promise<void> {
  const pairs = Object.entries(secrets).map(([key, value]) => `${key}=${value}`);
  if (pairs.some((pair) => /[,\p{Cc}]/u.test(pair))) {
    throw new UserError("Nomad's API cannot carry a -secret with a comma or a control character.", {
      code: 'invalid',
      next: "Put it in the secrets block of the volume's file, and register that first.",
    });
  }
  const headers = pairs.length > 0 ? { 'X-Nomad-CSI-Secrets': Buffer.from(pairs.join(',')).toString('latin1') } : {};
  await api.call(route`/v1/volume/csi/${ID}/delete`, { method: 'DELETE', query: { namespace: Namespace }, headers });
}

export async function detachCsiVolume(api: Api, { ID, Namespace }: CsiVolumeKey, node: string): Promise<void> {
  try {
    await api.delete(route`/v1/volume/csi/${ID}/detach`, { namespace: Namespace, node });
  } catch (cause) {
    if (!(cause instanceof UserError && /^(rpc error: )*Unknown allocation$/.test(cause.message))) throw cause;
    throw new UserError(`Nomad did not detach volume "${ID}".`, {
      code: 'failed',
      why: 'It says "Unknown allocation", as Nomad 1.11.3 does to its own CLI too. No argument was wrong.',
      next: "Nomad detaches a volume once the allocations that claim it have ended. If it stays attached, use the storage's tools.",
      cause,
    });
  }
}
