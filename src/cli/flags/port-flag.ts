import { Flags } from '@oclif/core';

export const portFlag = Flags.integer({
  min: 1,
  max: 65535,
  summary: "The TCP listener's port (default: the last one used, else 4646, else any that is free)",
});
