// Where the variables live that stand in for a service which the local cluster does not have.

import { Buffer } from 'node:buffer';

/** The first segment of such a variable's path. */
export type StandIn = 'vault';

const LONGEST_PATH = 128;

const hexOf = (character: string): string => Buffer.from(character).toString('hex').replace(/../g, '~$&');

/** Each byte that a path cannot hold becomes `~` and two hex digits, and so does `~` itself. */
export const standInPrefix = (service: StandIn, start: string): string =>
  `${service}/${start.replace(/[^\w/-]/gu, hexOf)}`;

/** The path of the variable for `name`, which is always beneath the prefix. Throws if it is too long for a variable. */
export function standInPath(service: StandIn, name: string): string {
  const path = standInPrefix(service, name);
  if (path.length <= LONGEST_PATH) return path;
  throw new Error(`its variable's path would take ${path.length} characters, and the limit is ${LONGEST_PATH}`);
}

/** The reverse. Undefined for a path that no name leads to. */
export function standInName(service: StandIn, path: string): string | undefined {
  const name = path
    .slice(service.length + 1)
    .replace(/(~[\da-f]{2})+/g, (escapes) => Buffer.from(escapes.replaceAll('~', ''), 'hex').toString());
  return standInPrefix(service, name) === path ? name : undefined;
}
