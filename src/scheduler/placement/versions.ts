import { compare } from '../../base/collections.ts';

/** `version` takes `~>`, and shuns a prerelease unless it is asked for. `semver` orders prereleases like any other. */
export type VersionDialect = 'version' | 'semver';

interface Version {
  readonly numbers: readonly number[];
  readonly prerelease: readonly string[];
}

const VERSION = /^v?(\d+(?:\.\d+)*)(?:(?:-|(?=[A-Za-z~]))([\w~-]+(?:\.[\w~-]+)*))?(?:\+[\w.~-]+)?$/;
const REQUIREMENT = /^(~>|[<>!]=|[<>=]|)\s*(\S+)$/;

/** Whether `text` is a version that meets every one of `requirements`, such as `>= 1.2, < 2`. */
export function meetsVersion(text: string, requirements: string, dialect: VersionDialect): boolean {
  const version = parse(text);
  if (!version) return false;
  return requirements.split(',').every((requirement) => {
    const [, operator = '', boundText = ''] = REQUIREMENT.exec(requirement.trim()) ?? [];
    const bound = parse(boundText);
    return bound !== undefined && meets(version, operator, bound, dialect);
  });
}

function parse(text: string): Version | undefined {
  const [, numbers, prerelease] = VERSION.exec(text) ?? [];
  if (numbers === undefined) return undefined;
  return { numbers: numbers.split('.').map(Number), prerelease: prerelease?.split('.') ?? [] };
}

function meets(version: Version, operator: string, bound: Version, dialect: VersionDialect): boolean {
  const order = compareNumbers(version.numbers, bound.numbers) || comparePrereleases(version, bound);
  if (operator === '' || operator === '=') return order === 0;
  if (operator === '!=') return order !== 0;
  if (dialect === 'version' && isPrerelease(version)) {
    if (!isPrerelease(bound) || compareNumbers(version.numbers, bound.numbers) !== 0) return false;
  }
  if (operator !== '~>') return order === 0 ? operator.endsWith('=') : operator.startsWith(order < 0 ? '<' : '>');
  const keepsPrefix = bound.numbers.slice(0, -1).every((number, at) => number === (version.numbers[at] ?? 0));
  return dialect === 'version' && order >= 0 && keepsPrefix && isPrerelease(version) === isPrerelease(bound);
}

const isPrerelease = ({ prerelease }: Version): boolean => prerelease.length > 0;

function compareNumbers(a: readonly number[], b: readonly number[]): number {
  for (let at = 0; at < Math.max(a.length, b.length); at++) {
    const order = compare(a[at] ?? 0, b[at] ?? 0);
    if (order !== 0) return order;
  }
  return 0;
}

function comparePrereleases(a: Version, b: Version): number {
  if (!isPrerelease(a) || !isPrerelease(b)) return Number(isPrerelease(b)) - Number(isPrerelease(a));
  for (const [at, left] of a.prerelease.entries()) {
    const right = b.prerelease[at];
    if (right === undefined) return 1;
    if (left === right) continue;
    const [leftIsNumber, rightIsNumber] = [/^\d+$/.test(left), /^\d+$/.test(right)];
    if (leftIsNumber && rightIsNumber) return compare(Number(left), Number(right));
    return Number(rightIsNumber) - Number(leftIsNumber) || compare(left, right);
  }
  return a.prerelease.length - b.prerelease.length;
}
