import { METHODS } from '../../../src/runtime/csi/rpc/methods.ts';

const offering = (...types: string[]) => ({ capabilities: types.map((type) => ({ rpc: { type } })) });

const ANSWERS = {
  Probe: () => ({ ready: { value: true } }),
  GetPluginInfo: () => ({ name: 'idle.example', vendorVersion: '1.0' }),
  GetPluginCapabilities: () => ({ capabilities: [{ service: { type: 'CONTROLLER_SERVICE' } }] }),
  ControllerGetCapabilities: () => offering('CREATE_DELETE_VOLUME', 'PUBLISH_UNPUBLISH_VOLUME'),
  NodeGetInfo: () => ({ nodeId: 'node' }),
  ValidateVolumeCapabilities: ({ volumeCapabilities }) => ({ confirmed: { volumeCapabilities } }),
  CreateVolume: ({ name }) => ({ volume: { volumeId: name } }),
};

/** For `serveCsi`: a plugin that agrees to everything and stores nothing. */
export const idlePlugin = Object.fromEntries(
  Object.keys(METHODS).map((name) => [name, ({ request }, reply) => reply(null, ANSWERS[name]?.(request) ?? {})]),
);
