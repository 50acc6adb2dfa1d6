import type { Host } from '../host.ts';
import { collectionFunctions } from './collection.ts';
import { conversionFunctions } from './conversion.ts';
import { cryptoFunctions } from './crypto.ts';
import { dateFunctions } from './date.ts';
import type { FunctionTable } from './define.ts';
import { encodingFunctions } from './encoding.ts';
import { filesystemFunctions } from './filesystem.ts';
import { networkFunctions } from './network.ts';
import { numericFunctions } from './numeric.ts';
import { setFunctions } from './set.ts';
import { stringFunctions } from './string.ts';

export function functionTable(host: Host | undefined): FunctionTable {
  const families = [
    collectionFunctions,
    conversionFunctions,
    cryptoFunctions(host),
    dateFunctions,
    encodingFunctions,
    filesystemFunctions(host?.files),
    networkFunctions,
    numericFunctions,
    setFunctions,
    stringFunctions,
  ];
  return new Map(families.flatMap((family) => Object.entries(family)));
}
