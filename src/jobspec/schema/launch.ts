import { API_ONLY, attr, block, label, many, one } from '../fields.ts';
import { bool, integer, text, textList, textMap, word } from '../kinds.ts';
import { oneOf } from '../rules.ts';

export const periodic = block(
  {
    Enabled: attr('enabled', bool, { default: true }),
    Spec: attr('cron', text, { default: '' }),
    Specs: attr('crons', textList, { diffAs: 'set' }),
    SpecType: attr(API_ONLY, text, { default: 'cron', check: oneOf(['cron'], 'Unknown periodic specification type') }),
    ProhibitOverlap: attr('prohibit_overlap', bool, { default: false }),
    TimeZone: attr('time_zone', text, { default: 'UTC', ifEmpty: 'UTC' }),
  },
  (given) => ({ ...given, SpecType: given.Spec !== null || given.Specs !== null ? 'cron' : null }),
);

export const parameterized = block({
  Payload: attr('payload', word<'optional' | 'required' | 'forbidden'>(), {
    ifEmpty: 'optional',
    check: oneOf(['optional', 'required', 'forbidden'], 'Unknown payload requirement'),
  }),
  MetaRequired: attr('meta_required', textList),
  MetaOptional: attr('meta_optional', textList),
});

const strategy = block({
  MaxParallel: attr('max_parallel', integer, { default: 0 }),
  OnFailure: attr('on_failure', text, { default: '' }),
});

const region = block({
  Name: label(),
  Count: attr('count', integer, { default: 1 }),
  Datacenters: attr('datacenters', textList),
  NodePool: attr('node_pool', text),
  Meta: attr('meta', textMap),
});

export const multiregion = block({
  Strategy: one('strategy', strategy, { always: true }),
  Regions: many('region', region, { diff: 'Region' }),
});
