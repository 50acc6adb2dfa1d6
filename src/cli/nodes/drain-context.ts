import type { Api } from '../../client/api/api.ts';
import type { DrainSpec } from '../../model/nodes/node.ts';
import type { StringMap } from '../../model/record.ts';
import type { Suggest } from '../../render/text/shell.ts';
import type { DrainFlags } from './drain-flags.ts';

/** What `node drain` works with. */
export interface DrainContext {
  readonly api: Api;
  readonly flags: DrainFlags & { readonly address?: string | undefined };
  readonly spec: DrainSpec;
  readonly meta: StringMap;
  readonly suggest: Suggest;
  print(text: string): void;
  note(text: string): void;
}
