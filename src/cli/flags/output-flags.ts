import { Flags } from '@oclif/core';

/** `BaseCommand.show` and `printData` obey these. `exclusive` names the flags that only change the text for people. */
export const outputFlagsWith = ({ summary = 'Print JSON', exclusive = [] as readonly string[] }) => ({
  json: Flags.boolean({ summary, exclusive: ['template', ...exclusive] }),
  template: Flags.string({
    char: 't',
    summary: 'Print what -json would through a Go template',
    helpValue: 'TEMPLATE',
    exclusive: [...exclusive],
  }),
});

export const outputFlags = outputFlagsWith({});
