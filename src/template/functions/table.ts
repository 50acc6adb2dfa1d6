import { builtins } from './builtins.ts';
import { collections } from './collections.ts';
import { comparisons } from './comparisons.ts';
import { ABSENT_FROM_CONSUL } from './consul-absent.ts';
import { consulCatalog } from './consul-catalog.ts';
import { consulKeys } from './consul-keys.ts';
import { type TemplateFunction, unavailable } from './define.ts';
import { encodings } from './encodings.ts';
import { grouping } from './grouping.ts';
import { math } from './math.ts';
import { nomadServices } from './nomad-services.ts';
import { nomadVariables } from './nomad-variables.ts';
import { scratch } from './scratch.ts';
import { sprig, UNSUPPORTED_SPRIG } from './sprig/table.ts';
import { strings } from './strings.ts';
import { surroundings } from './surroundings.ts';
import { vault } from './vault.ts';

/** A template that mentions one of these does not parse. Each has its reason. */
export const REFUSED: ReadonlyMap<string, string> = new Map([
  ['plugin', "it would run a program with the agent's rights"],
  ['writeToFile', "it would write files with the agent's rights"],
]);

/** Nomad has these, and nomadish does not. */
export const UNSUPPORTED: readonly string[] = [
  'sockaddr',
  ...['dump', 'printf', 'sdump', 'sprintf'].map((name) => `spew_${name}`),
  ...UNSUPPORTED_SPRIG,
];

/** Their answers can change while a task runs. */
export const LOOK_UPS: readonly string[] = [
  'file',
  ...[nomadServices, nomadVariables, consulCatalog, consulKeys, vault].flatMap((functions) => Object.keys(functions)),
];

/** They hold a task until what they name exists. */
export const WAITING: readonly string[] = [
  'nomadVar',
  'nomadVarListSafe',
  'key',
  'safeLs',
  'safeTree',
  'secret',
  'pkiCert',
];

export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map(
  [
    builtins,
    comparisons,
    strings,
    encodings,
    collections,
    grouping,
    math,
    scratch,
    surroundings,
    nomadServices,
    nomadVariables,
    consulCatalog,
    consulKeys,
    vault,
    sprig,
    ...[...ABSENT_FROM_CONSUL].map(([name, why]) => unavailable([name], why)),
    unavailable(UNSUPPORTED, 'this function is not supported by nomadish'),
  ].flatMap((functions) => Object.entries(functions)),
);
