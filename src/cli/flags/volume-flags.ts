import { Flags } from '@oclif/core';

export const typeFlag = Flags.option({ options: ['host', 'csi'] as const, summary: 'The type of volume' })();

export const changeFlags = {
  id: Flags.string({ summary: 'Change the host volume with this name or id', helpValue: 'VOLUME' }),
  'policy-override': Flags.boolean({ summary: "Override Nomad Enterprise's soft policies" }),
};
