import { Args, Flags } from '@oclif/core';

export const jobArg = Args.string({ required: true, description: "A job's id, or the start of it" });
/** For a command that changes the job. */
export const askedJobArg = Args.string({
  required: true,
  description: "A job's id. The start of one is asked about first",
});

const NODE = 'A name, an id, or the start of an id';
export const nodeArg = Args.string({ required: true, description: NODE });
export const optionalNodeArg = Args.string({ description: NODE });

export const verboseFlag = Flags.boolean({ summary: 'Show whole ids' });
export const yesFlag = Flags.boolean({ char: 'y', summary: 'Do not ask' });

/** For a flag that may be repeated. Without this, oclif would take the arguments after it for further values. */
export const repeatable = { multiple: true, multipleNonGreedy: true } as const;
