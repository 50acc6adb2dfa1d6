import { Args, Flags } from '@oclif/core';

export const nodeArg = Args.string({ required: true, description: 'A name, an id, or the start of an id' });

export const yesFlag = Flags.boolean({ summary: 'Do not ask' });
