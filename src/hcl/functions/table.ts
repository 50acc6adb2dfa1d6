import type { Host } from '../host.ts';
import { collectionFunctions } from './collection.ts';
import { conversionFunctions } from './conversion.ts';
import type { FunctionTable } from './define.ts';
import { encodingFunctions } from './encoding.ts';
import { impureFunctions } from './impure.ts';
import { numericFunctions } from './numeric.ts';
import { setFunctions } from './set.ts';
import { stringFunctions } from './string.ts';

export function functionTable(host: Host | undefined): FunctionTable {
  const families = [
    collectionFunctions,
    conversionFunctions,
    encodingFunctions,
    impureFunctions(host),
    numericFunctions,
    setFunctions,
    stringFunctions,
  ];
  return new Map(families.flatMap((family) => Object.entries(family)));
}
