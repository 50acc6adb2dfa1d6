import { expect, test } from 'vitest';
import { matchesGlob } from '../../../src/base/glob.ts';
import { matcherFor } from '../../../src/scheduler/placement/constraints.ts';
import { buildNode } from '../../support/nodes.ts';

const node = buildNode('a', { Meta: { rack: 'r1', twin: 'r1' } });

test.for([
  ['${meta.rack}', '=', 'r1', true],
  ['${meta.rack}', '==', '${meta.twin}', true],
  ['${meta.rack}', 'not', 'r1', false],
  ['${node.pool}', 'is', 'default', true],
  ['${attr.kernel.name}', '!=', 'windows', true],
  ['${meta.no}', '!=', 'a', true],
  ['${meta.no}', '=', '${meta.none}', false],
  ['${meta.no}', '!=', '${meta.none}', false],
  ['x${node.datacenter}', '=', 'xdc1', false],
  ['${node.class}', 'is_set', '', true],
  ['${meta.constructor}', 'is_set', '', false],
  ['${meta.no}', 'is_not_set', '', true],
  ['10', '>', '9', true],
  ['9.5', '<', '10.1', true],
  ['10', '<=', '9a', true],
  ['b', '>=', 'b', true],
  ['${meta.no}', '<', 'z', false],
  ['abc', 'regexp', 'b', true],
  ['abc', 'regexp', '(?i)^B', false],
  ['abc', 'regexp', '(', false],
  ['a, b', 'set_contains', 'b,a', true],
  ['a,b', 'set_contains_all', 'a,c', false],
  ['a,b', 'set_contains_any', 'c, a', true],
  ['a,b', 'set_contains_any', 'c', false],
  ['1.10.0', 'version', '> 1.9, < 2', true],
  ['1.10.0', 'version', '> 1.9, < 1.10', false],
  ['1.2', 'version', '1.2.0', true],
  ['1.3.0.4', 'version', '> 1.3', true],
  ['1.9.3', 'version', '~> 1.2', true],
  ['2.0.0', 'version', '~> 1.2', false],
  ['1.3.0', 'version', '~> 1.2.1', false],
  ['2.0', 'version', '~> 1', true],
  ['1.3.0-beta1', 'version', '>= 1.2', false],
  ['1.3.0-beta2', 'version', '>= 1.3.0-beta1', true],
  ['1.3.0-beta2', 'version', '!= 1.2', true],
  ['5.10.0-8-amd64', 'version', '> 4', false],
  ['new', 'version', '> 1', false],
  ['1.0', 'version', 'about 1', false],
  ['1.3.0-beta1', 'semver', '>= 1.2.0', true],
  ['1.3.0-beta1', 'semver', '>= 1.3.0', false],
  ['1.0.0-rc.10', 'semver', '> 1.0.0-rc.9', true],
  ['1.0.0-rc', 'semver', '< 1.0.0-rc.1', true],
  ['v1.3.0+ent', 'semver', '= 1.3', true],
  ['a', 'resembles', 'a', false],
] as const)('%s %s %s is %s', ([LTarget, Operand, RTarget, expected]) => {
  expect(matcherFor({ LTarget, Operand, RTarget })(node)).toBe(expected);
});

test.for([
  ['*', 'dc1', true],
  ['dc', 'dc1', false],
  ['eu-*', 'eu-west', true],
  ['eu-*', 'us-eu-west', false],
  ['*-w*-1', 'eu-west-1', true],
  ['ab*ba', 'aba', false],
] as const)('the pattern %s fits %s: %s', ([pattern, text, expected]) => {
  expect(matchesGlob(pattern, text)).toBe(expected);
});
