import { decodeJson, encodeJson } from '../json.ts';
import { type FunctionFamily, fixed } from './define.ts';
import { nullable, string } from './parameters.ts';

export const encodingFunctions: FunctionFamily = {
  jsondecode: fixed([string('str')], decodeJson),
  jsonencode: fixed([nullable('val')], encodeJson),
};
