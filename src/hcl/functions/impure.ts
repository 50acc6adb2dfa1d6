import { isUtf8 } from 'node:buffer';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import type { Host } from '../host.ts';
import { ValueError } from '../value-error.ts';
import { type FunctionFamily, fixed } from './define.ts';
import { checkLength, string } from './parameters.ts';

/** Without a host they still exist, so that a call is told why it cannot work. */
export function impureFunctions(optionalHost: Host | undefined): FunctionFamily {
  const host = (): Host => {
    if (!optionalHost) throw new ValueError('functions that use the machine are disabled here');
    return optionalHost;
  };
  return {
    file: fixed([string('path')], (path) => readText(host(), path)),
    uuidv4: fixed([], () => host().uuid()),
  };
}

function readText(host: Host, path: string): string {
  const bytes = readBytes(host, path);
  checkLength(bytes.length);
  if (!isUtf8(bytes)) throw new ValueError(`contents of ${path} are not valid UTF-8`);
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
}

function readBytes(host: Host, path: string): Uint8Array {
  try {
    return host.readFile(path);
  } catch (error) {
    if (systemCodeOf(error) !== 'ENOENT') throw new ValueError(`cannot read ${path}: ${messageOf(error)}`);
    const hint = path.startsWith('/') ? '' : ' (a relative path starts at the working directory)';
    throw new ValueError(`no file exists at ${path}${hint}`);
  }
}
