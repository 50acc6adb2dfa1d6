import { Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';

export const csiIsUnsupported = (): UserError =>
  new UserError('CSI volumes are not supported by nomadish.', {
    code: 'unsupported',
    next: 'Host volumes are: see "nomadish volume create -help".',
  });

export const typeFlag = Flags.option({ options: ['host', 'csi'] as const, summary: 'The type of volume' })();

export function assertHostType({ type }: { readonly type: string | undefined }): void {
  if (type === 'csi') throw csiIsUnsupported();
}

export const changeFlags = {
  id: Flags.string({ summary: 'Change the volume with this name or id', helpValue: 'VOLUME' }),
  'policy-override': Flags.boolean({ summary: "Override Nomad Enterprise's soft policies" }),
};
