// Where the variables live that stand in for a service which the local cluster does not have.

import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';

/** The first segment of such a variable's path. */
export type StandIn = 'vault' | 'consul';

/** The item in which a variable whose path was cut short keeps its whole name, so that it can be listed. */
export const NAME_ITEM = 'key';

const LONGEST_PATH = 128;
/** No name is spelled so, since `~` is otherwise followed by hex digits. */
const CUT = '~~';
const DIGEST_LENGTH = 16;
const LONGEST_HEAD = LONGEST_PATH - CUT.length - DIGEST_LENGTH;

const hexOf = (character: string): string => Buffer.from(character).toString('hex').replace(/../g, '~$&');

/** Each byte that a path cannot hold becomes `~` and two hex digits. So do `~` itself, and a slash after a slash. */
const spelled = (service: StandIn, name: string): string => `${service}/${name.replace(/[^\w/-]|(?<=\/)\//gu, hexOf)}`;

/** What the paths of all the names that start so begin with. Those of other names may too. */
export const standInPrefix = (service: StandIn, start: string): string =>
  spelled(service, start).slice(0, LONGEST_HEAD);

/** The path of the variable for `name`. One that would be too long is cut short, and ends in a digest of the name. */
export function standInPath(service: StandIn, name: string): string {
  const path = spelled(service, name).replace(/\/$/, hexOf);
  if (path.length <= LONGEST_PATH) return path;
  return path.slice(0, LONGEST_HEAD) + CUT + createHash('sha256').update(name).digest('hex').slice(0, DIGEST_LENGTH);
}

export const isCutShort = (path: string): boolean => path.includes(CUT);

/** The reverse. Undefined for a path that no name leads to, and for one that was cut short. */
export function standInName(service: StandIn, path: string): string | undefined {
  const name = path
    .slice(service.length + 1)
    .replace(/(~[\da-f]{2})+/g, (escapes) => Buffer.from(escapes.replaceAll('~', ''), 'hex').toString());
  return standInPath(service, name) === path ? name : undefined;
}
