import { Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { stringifyExactly } from '../../client/api/exact-json.ts';
import type { Variable } from '../../model/access/variable.ts';
import { formatVariable, formatVariableAsHcl } from '../../render/variables.ts';

export const VARIABLE_FORMATS = ['table', 'json', 'hcl', 'go-template', 'none'] as const;
type Format = (typeof VARIABLE_FORMATS)[number];

export const templateFlag = Flags.string({ char: 't', summary: 'Print through this Go template' });
export const jsonFlag = Flags.boolean({ summary: 'The same as -out json', exclusive: ['out', 'template'] });

/** As in Nomad, a program gets JSON unless it asks for something else. */
export function chooseFormat<Name extends string>(
  { out, json, template }: { readonly out?: Name; readonly json?: boolean; readonly template?: string },
  onTerminal: Name,
): Name | 'json' | 'go-template' {
  const format = out ?? (template ? 'go-template' : process.stdout.isTTY && !json ? onTerminal : 'json');
  if ((format === 'go-template') === Boolean(template)) return format;
  throw new UserError(template ? `-template does not go with -out ${out}.` : '-out go-template needs a -template.', {
    code: 'invalid',
  });
}

/** Made before a write, so that a mistake in the template stops it. The printer gives undefined for `none`. */
export async function variablePrinter(
  format: Format,
  template: string | undefined,
): Promise<(variable: Variable) => string | undefined> {
  if (format === 'go-template') return templatePrinter(template ?? '');
  return {
    table: formatVariable,
    json: (variable: Variable) => stringifyExactly(variable, 2),
    hcl: formatVariableAsHcl,
    none: () => undefined,
  }[format];
}

export const templatePrinter = async (template: string): Promise<(data: unknown) => string> =>
  (await import('../flags/go-template.ts')).compileTemplateFlag(template);
