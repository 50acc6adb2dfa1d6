import { Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';

export const csiIsUnsupported = (): UserError =>
  new UserError('Files of CSI volumes are not supported by nomadish.', {
    code: 'unsupported',
    next: 'Give a job its CSI volumes, as plain folders, with: nomadish cluster fit FILE',
  });

export const typeFlag = Flags.option({ options: ['host', 'csi'] as const, summary: 'The type of volume' })();

export const changeFlags = {
  id: Flags.string({ summary: 'Change the volume with this name or id', helpValue: 'VOLUME' }),
  'policy-override': Flags.boolean({ summary: "Override Nomad Enterprise's soft policies" }),
};
