import { Buffer } from 'node:buffer';
import { sumBy } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import type { Indexed, StringMap } from '../record.ts';
import { isNamespaceName } from './namespace.ts';

export interface VariableKey {
  readonly Namespace: string;
  readonly Path: string;
}

/** All that a list shows of a variable, and all that is stored in the clear. */
export interface VariableMetadata extends VariableKey, Indexed {
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

export interface VariableSpec extends VariableKey {
  readonly Items: StringMap;
}

export interface Variable extends VariableMetadata, VariableSpec {}

/** A namespace's name holds no slash, so this is unambiguous. */
export const variableKey = ({ Namespace, Path }: VariableKey): string => `${Namespace}/${Path}`;

const LARGEST_VARIABLE_KIB = 64;
/** Consul takes a value of 512 KiB. The rest is for the names of the items, and for a long key's own. */
const LARGEST_CONSUL_KEY_KIB = 520;

export const standsForConsulKey = (path: string): boolean => path.startsWith('consul/');

/** Why Nomad would not store it. The answer never quotes an item's value. */
export function complaintAboutVariable(
  { Namespace, Path, Items }: VariableSpec,
  { mayBeEmpty = false } = {},
): string | undefined {
  if (!isNamespaceName(Namespace)) return `"${Namespace}" is not the name of one namespace.`;
  if (!/^[\w~/-]{1,128}$/.test(Path)) return 'A path takes 1 to 128 letters, digits, and any of - _ ~ /';
  if (/^nomad(\/|$)/.test(Path) && !/^nomad\/(jobs(\/.*)?|job-templates\/[^/]+)$/.test(Path))
    return 'Under nomad/ there may only be nomad/jobs, the paths below it, and nomad/job-templates/NAME.';
  const texts = Object.entries(Items).flat();
  if (texts.length === 0 && !mayBeEmpty) return 'It has no items.';
  const bytes = sumBy(texts, (text) => Buffer.byteLength(text));
  const limitKib = standsForConsulKey(Path) ? LARGEST_CONSUL_KEY_KIB : LARGEST_VARIABLE_KIB;
  if (bytes <= limitKib * 1024) return undefined;
  return `Its keys and values come to ${bytes} bytes, and the limit is ${limitKib * 1024} (${limitKib} KiB).`;
}
