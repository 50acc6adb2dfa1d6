import { Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';

export const tagNameFlag = Flags.string({
  required: true,
  summary: "The tag's name",
  async parse(name) {
    if (/^[^/]+$/.test(name)) return name;
    throw new UserError('-name takes a word that is not empty and has no slash.', { code: 'invalid' });
  },
});
