// What the specification says of each error code: its meaning for a call, and whether the call may be made again.

import type { Code } from './grpc.ts';
import type { Method } from './messages.ts';

export interface Ruling {
  readonly meaning?: string;
  /** `soon` needs only patience. `later` needs something else to end first. Without either, a person must act. */
  readonly retry?: 'soon' | 'later';
}

type Rulings = Partial<Record<Code, Ruling>>;

const FOR_ANY_CALL: Rulings = {
  INVALID_ARGUMENT: { meaning: 'a field is missing, invalid or not supported' },
  PERMISSION_DENIED: { meaning: "the volume's secrets do not permit this" },
  UNAUTHENTICATED: { meaning: "the volume's secrets are missing or not valid" },
  UNIMPLEMENTED: { meaning: 'the plugin lacks this call, or does not serve it in its present mode' },
  ABORTED: { meaning: 'another operation on the volume is under way', retry: 'soon' },
  // With these three there is no telling what became of the call, and any such call may be repeated.
  DEADLINE_EXCEEDED: { retry: 'soon' },
  UNAVAILABLE: { retry: 'soon' },
  CANCELLED: { retry: 'soon' },
};

const NO_VOLUME: Rulings = { NOT_FOUND: { meaning: 'the volume does not exist' } };
const NO_VOLUME_OR_NODE: Rulings = { NOT_FOUND: { meaning: 'the volume or the node does not exist' } };

const MOUNTING: Rulings = {
  ...NO_VOLUME,
  ALREADY_EXISTS: { meaning: 'the volume is already at that path, in a way that does not match' },
  FAILED_PRECONDITION: {
    meaning: 'the volume cannot be used in this way, or not while it has its present user',
    retry: 'later',
  },
};

const FOR_ONE_CALL: Partial<Record<Method, Rulings>> = {
  Probe: {
    FAILED_PRECONDITION: { meaning: 'the plugin is not healthy, or lacks something that it needs', retry: 'later' },
  },
  CreateVolume: {
    INVALID_ARGUMENT: { meaning: 'a field, or the snapshot or volume to copy, is invalid or not supported' },
    NOT_FOUND: { meaning: 'the snapshot or volume to copy does not exist' },
    ALREADY_EXISTS: { meaning: 'a volume of this name exists, and does not match' },
    RESOURCE_EXHAUSTED: { meaning: 'there is no room for the volume where it is wanted', retry: 'later' },
    OUT_OF_RANGE: { meaning: 'the plugin does not allow this capacity' },
  },
  DeleteVolume: { FAILED_PRECONDITION: { meaning: 'the volume is in use, or has snapshots', retry: 'later' } },
  ValidateVolumeCapabilities: NO_VOLUME,
  ControllerPublishVolume: {
    ...NO_VOLUME_OR_NODE,
    ALREADY_EXISTS: { meaning: 'the volume is already attached to the node, in a way that does not match' },
    FAILED_PRECONDITION: { meaning: 'the volume is attached to another node', retry: 'later' },
    RESOURCE_EXHAUSTED: { meaning: 'the node has as many volumes as it can take', retry: 'later' },
  },
  ControllerUnpublishVolume: NO_VOLUME_OR_NODE,
  NodeStageVolume: MOUNTING,
  NodeUnstageVolume: NO_VOLUME,
  NodePublishVolume: MOUNTING,
  NodeUnpublishVolume: NO_VOLUME,
};

export const rulingOn = (method: Method, code: Code): Ruling =>
  FOR_ONE_CALL[method]?.[code] ?? FOR_ANY_CALL[code] ?? {};
