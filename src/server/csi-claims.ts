import type { CsiClaim } from '../model/csi-claim.ts';
import { type CsiVolumeKey, csiVolumeKey } from '../model/csi-volume.ts';
import type { State } from '../state/tables.ts';

/** The oldest first. */
export const claimsOn = (state: State, volume: CsiVolumeKey): CsiClaim[] =>
  state.csiClaims.find({ volume: csiVolumeKey(volume) }, { by: ['create_index'] });
