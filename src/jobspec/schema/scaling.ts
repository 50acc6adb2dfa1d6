import { API_ONLY, attr, block, label, serverOwned, shorthand, unstored } from '../fields.ts';
import { bool, freeform, integer, natural, text, textMap } from '../kinds.ts';
import { oneOf } from '../rules.ts';

const fields = {
  /** For a group, the default is its count. */
  Min: attr('min', integer, { default: 0 }),
  Max: attr('max', integer, { default: -1 }),
  Policy: attr('policy', freeform),
  Enabled: attr('enabled', bool, { default: true }),
  Type: attr('type', text, { ifEmpty: 'horizontal', diff: false }),
  ID: serverOwned(attr(API_ONLY, text)),
  Namespace: unstored(attr(API_ONLY, text)),
  Target: serverOwned(attr(API_ONLY, textMap)),
  CreateIndex: serverOwned(attr(API_ONLY, natural)),
  ModifyIndex: serverOwned(attr(API_ONLY, natural)),
};

export const groupScaling = block({ ...fields, Max: { ...fields.Max, required: true } }, (given) => ({
  ...given,
  Type: given.Type || 'horizontal',
}));

export const taskScaling = block(
  { ...fields, resource: shorthand(label({ check: oneOf(['cpu', 'mem'], 'Invalid scaling policy name') })) },
  (given) => ({ ...given, Type: given.Type || `vertical_${given.resource}` }),
);
