import { messageOf, UserError } from '../../base/errors.ts';
import { under } from '../../jobspec/validation/finding.ts';
import { UNSTORED } from '../../model/record.ts';
import type { Created, Usage } from '../../model/volumes/csi-calls.ts';
import { usageOf } from '../../model/volumes/csi-claim.ts';
import { type CsiVolumeSpec, csiVolumeKey, isFolder } from '../../model/volumes/csi-volume.ts';
import { checkCsiVolumeSpec } from '../../model/volumes/csi-volume-rules.ts';
import type { State, StoredCsiVolume } from '../../state/tables.ts';
import { bullets } from '../jobs/admission.ts';
import { assertNamespaceExists } from '../namespace-lookups.ts';
import type { Server } from '../server.ts';
import { askController, assertSupports, pluginFor } from './controller-calls.ts';
import { sealFor } from './secrets.ts';
import { assertSameVolume, assertSuitsClaims, folderInTheWay, updated } from './volume-changes.ts';
import { aliasOf } from './volumes.ts';

export interface Registered {
  readonly volume: StoredCsiVolume;
  readonly warnings: readonly string[];
}

/**
 * A plugin gives the same volume for the same name, so if its answer is lost with the agent, a second try finds it.
 * For a volume that is registered already, this is an update.
 */
export const createCsiVolume = (server: Server, given: CsiVolumeSpec): Promise<Registered> =>
  server.volumeCalls.take(csiVolumeKey(given), async () => {
    const warnings = [
      given.ExternalID ? 'external_id is only for "volume register": the plugin chooses it for a new volume' : [],
      given.Context ? 'context is only for "volume register": the plugin gives that of a new volume' : [],
    ].flat();
    const spec = { ...given, ExternalID: '', Context: null };
    const before = admit(server, spec);
    const volume = await (before ? register(server, spec, before) : create(server, spec));
    return { volume, warnings: [...warnings, ...shortfallOf(volume)] };
  });

/** The specification forbids it, but a plugin may round down. */
const shortfallOf = ({ Capacity, RequestedCapacityMin }: StoredCsiVolume): string[] =>
  Capacity > 0 && Capacity < RequestedCapacityMin
    ? [`the plugin has given ${Capacity} bytes, and capacity_min asks for ${RequestedCapacityMin}`]
    : [];

export const registerCsiVolume = (server: Server, spec: CsiVolumeSpec): Promise<Registered> =>
  server.volumeCalls.take(csiVolumeKey(spec), async () => ({
    volume: await register(server, spec, admit(server, spec)),
    warnings: [],
  }));

/** Gives the volume that the specification would change, if there is one. */
function admit({ state }: Server, spec: CsiVolumeSpec): StoredCsiVolume | undefined {
  const faults = under([], checkCsiVolumeSpec(spec)).map(({ message }) => message);
  if (faults.length > 0)
    throw new UserError(`Volume "${spec.ID}" is not valid.`, { code: 'invalid', why: bullets(faults) });
  assertNamespaceExists(state, spec.Namespace, `Volume "${spec.ID}"`);
  const before = state.csiVolumes.get(csiVolumeKey(spec));
  if (before) assertSameVolume(state, before, spec);
  return before;
}

async function create(server: Server, given: CsiVolumeSpec): Promise<StoredCsiVolume> {
  const spec = { ...given, Name: given.Name || given.ID };
  const plugin = pluginFor(server, spec, 'create');
  const next =
    'Make the volume in its storage, give its external_id in the file, and use: nomadish volume register FILE';
  assertSupports(plugin, 'SupportsCreateDelete', 'create volumes', next);
  if (spec.CloneID) assertSupports(plugin, 'SupportsClone', 'clone volumes', 'Leave clone_id out of the file.');
  const sealed = sealedFor(server, spec);
  const created = await askController(server, spec, 'create', (controller, signal) =>
    controller.create(
      {
        ...spec,
        MinBytes: spec.RequestedCapacityMin,
        MaxBytes: spec.RequestedCapacityMax,
        Usages: usagesOf(spec),
        RequiredTopologies: spec.RequestedTopologies?.Required ?? [],
        PreferredTopologies: spec.RequestedTopologies?.Preferred ?? [],
      },
      signal,
    ),
  );
  return store(server, { ...spec, ...created }, sealed, (state) => {
    if (!aliasOf(state, { ...spec, ...created })) return;
    throw new UserError(`Plugin "${spec.PluginID}" already has a volume named "${spec.Name}", under another id.`, {
      code: 'conflict',
      why: 'The two would share their data.',
      next: 'Give this one a name of its own.',
    });
  }).catch((cause: unknown) => {
    if (cause instanceof UserError && cause.code === 'conflict') throw cause;
    throw new UserError(`Volume "${spec.ID}" was made, as "${created.ExternalID}", but could not be registered.`, {
      code: 'failed',
      why: messageOf(cause),
      next: 'Mend that and create it again: the plugin then gives the same volume.',
      cause,
    });
  });
}

async function register(server: Server, given: CsiVolumeSpec, before?: StoredCsiVolume): Promise<StoredCsiVolume> {
  const spec = before ? updated(server, before, given) : { ...given, Name: given.Name || given.ID };
  // As in Nomad, storage that is given no other name knows the volume by its id.
  const volume = { ...spec, ExternalID: spec.ExternalID || spec.ID };
  const assertAllowed = (state: State): void => before && assertSuitsClaims(server, state, before, volume);
  assertAllowed(server.state);
  const sealed = sealedFor(server, volume);
  if (pluginFor(server, volume, 'register').ControllerRequired) await validate(server, volume);
  const Topologies = before ? before.Topologies : spec.RequestedTopologies?.Required;
  return store(
    server,
    { ...volume, Capacity: before?.Capacity ?? 0, Topologies: Topologies ?? [] },
    sealed,
    assertAllowed,
  );
}

async function validate(server: Server, spec: CsiVolumeSpec): Promise<void> {
  const objection = await askController(server, spec, 'validate', (controller, signal) =>
    controller.validate({ ...spec, Usages: usagesOf(spec) }, signal),
  );
  if (objection === undefined) return;
  throw new UserError(`Plugin "${spec.PluginID}" does not accept volume "${spec.ID}" as it is described.`, {
    code: 'invalid',
    why: objection,
    next: 'Check the capability, mount_options and parameters blocks of the file.',
  });
}

const usagesOf = ({ RequestedCapabilities, MountOptions }: CsiVolumeSpec): Usage[] =>
  (RequestedCapabilities ?? []).map((capability) => usageOf(capability, null, MountOptions));

const sealedFor = (server: Server, spec: CsiVolumeSpec): StoredCsiVolume['Sealed'] =>
  sealFor(server, spec, { Secrets: spec.Secrets, MountFlags: spec.MountOptions?.MountFlags ?? null });

const store = (
  server: Server,
  { Secrets: _, MountOptions, Topologies, ...volume }: CsiVolumeSpec & Created,
  Sealed: StoredCsiVolume['Sealed'],
  assertAllowed: (state: State) => void,
): Promise<StoredCsiVolume> =>
  server.write('CSIVolumeRegistered', (tx) => {
    assertNamespaceExists(tx, volume.Namespace, `Volume "${volume.ID}"`);
    const before = tx.csiVolumes.get(csiVolumeKey(volume));
    // A folder may have been supplied while the plugin was at work.
    if (before && isFolder(before)) throw folderInTheWay(tx, before);
    assertAllowed(tx);
    return tx.csiVolumes.put({
      ...UNSTORED,
      ...volume,
      Topologies: Topologies.length > 0 ? Topologies : null,
      MountOptions: MountOptions && { FSType: MountOptions.FSType, HasFlags: Boolean(MountOptions.MountFlags?.length) },
      Sealed,
      CreateTime: before?.CreateTime ?? tx.now,
      ModifyTime: tx.now,
    });
  });
