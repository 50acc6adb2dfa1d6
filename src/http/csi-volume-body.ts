import { UserError } from '../base/errors.ts';
import { natural, text, textList, textMap } from '../jobspec/kinds.ts';
import type { StringMap } from '../model/record.ts';
import type { MountOptions, Topology } from '../model/volumes/csi-calls.ts';
import type { CsiVolumeSpec } from '../model/volumes/csi-volume.ts';
import type { JsonFields } from './json-fields.ts';
import type { ApiRequest } from './request.ts';

/** As in Nomad, the ids are those of the body, whatever the path says. */
export function csiSpecsIn(body: JsonFields, request: ApiRequest): CsiVolumeSpec[] {
  const volumes = body.objects('Volumes');
  if (volumes.length === 0) throw new UserError("The request's body needs Volumes.", { code: 'invalid' });
  return volumes.map((volume) => {
    const topologies = volume.object('RequestedTopologies');
    return {
      ID: volume.read('ID', text),
      Name: volume.read('Name', text),
      Namespace: volume.read('Namespace', text) || request.namespace,
      PluginID: volume.read('PluginID', text),
      ExternalID: volume.read('ExternalID', text),
      SnapshotID: volume.read('SnapshotID', text),
      CloneID: volume.read('CloneID', text),
      RequestedCapacityMin: volume.read('RequestedCapacityMin', natural),
      RequestedCapacityMax: volume.read('RequestedCapacityMax', natural),
      RequestedCapabilities: volume.objects('RequestedCapabilities').map((each) => ({
        AccessMode: each.read('AccessMode', text),
        AttachmentMode: each.read('AttachmentMode', text),
      })),
      RequestedTopologies: topologies
        ? { Required: topologiesIn(topologies, 'Required'), Preferred: topologiesIn(topologies, 'Preferred') }
        : null,
      MountOptions: mountOptionsIn(volume.object('MountOptions')),
      Secrets: mapIn(volume, 'Secrets'),
      Parameters: mapIn(volume, 'Parameters'),
      Context: mapIn(volume, 'Context'),
    };
  });
}

function mapIn(fields: JsonFields, name: string): StringMap | null {
  const map = fields.read(name, textMap);
  return map && Object.keys(map).length > 0 ? map : null;
}

function topologiesIn(request: JsonFields, name: string): Topology[] | null {
  const topologies = request.objects(name).map((each) => ({ Segments: mapIn(each, 'Segments') ?? {} }));
  return topologies.length > 0 ? topologies : null;
}

function mountOptionsIn(options: JsonFields | undefined): MountOptions | null {
  const [FSType = '', flags] = [options?.read('FSType', text), options?.read('MountFlags', textList)];
  return FSType || flags?.length ? { FSType, MountFlags: flags?.length ? flags : null } : null;
}

/** From a header of the form `key=value,key=value`. */
export function csiSecretsIn(request: ApiRequest): StringMap {
  const pairs = request.header('x-nomad-csi-secrets')?.split(',') ?? [];
  return Object.fromEntries(
    pairs.map((pair) => {
      const at = pair.indexOf('=');
      if (at < 1) throw new UserError('X-Nomad-CSI-Secrets must be KEY=VALUE,KEY=VALUE.', { code: 'invalid' });
      return [pair.slice(0, at), pair.slice(at + 1)];
    }),
  );
}
