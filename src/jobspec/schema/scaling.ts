import { API_ONLY, attr, block, label, serverOwned, shorthand, unstored } from '../fields.ts';
import { bool, freeform, integer, natural, text, textMap } from '../kinds.ts';

const fields = {
  /** For a group, the default is its count. */
  Min: attr('min', integer, { default: 0 }),
  Max: attr('max', integer, { default: -1 }),
  Policy: attr('policy', freeform, { keepsEmpty: true, withoutContext: true }),
  Enabled: attr('enabled', bool, { default: true }),
  Type: attr('type', text, { ifEmpty: 'horizontal', diff: false }),
  ID: serverOwned(attr(API_ONLY, text)),
  Namespace: unstored(attr(API_ONLY, text)),
  Target: serverOwned(attr(API_ONLY, textMap)),
  CreateIndex: serverOwned(attr(API_ONLY, natural)),
  ModifyIndex: serverOwned(attr(API_ONLY, natural)),
};

export const groupScaling = block({ ...fields, Max: { ...fields.Max, required: true } }, (given, refuse) => {
  if (given.Type && given.Type !== 'horizontal') refuse('The type of a group\'s policy must be "horizontal".');
  return { ...given, Type: 'horizontal' };
});

export const taskScaling = block({ ...fields, resource: shorthand(label()) }, (given, refuse) => {
  const type = `vertical_${given.resource}`;
  if (given.resource !== 'cpu' && given.resource !== 'mem') refuse('Its name must be "cpu" or "mem".');
  else if (given.Type && given.Type !== type) refuse(`The type of this policy must be "${type}".`);
  return { ...given, Type: type };
});
