import { SECOND } from '../../base/time.ts';
import { API_ONLY, attr, block, many, one, unstored } from '../fields.ts';
import { bool, duration, integer, mapOf, text, textList, textMap, word } from '../kinds.ts';
import { atLeast, oneOf } from '../rules.ts';
import { connect } from './connect.ts';
import { identity } from './credentials.ts';

const ON_UPDATE = ['require_healthy', 'ignore_warnings', 'ignore'] as const;
const onUpdate = attr('on_update', word<(typeof ON_UPDATE)[number]>(), {
  ifEmpty: 'require_healthy',
  check: oneOf(ON_UPDATE, 'Invalid on_update'),
});

const checkRestart = block({
  Limit: attr('limit', integer, {
    check: atLeast(0, (value) => `limit must be greater than or equal to 0 but found ${value}`),
  }),
  Grace: attr('grace', duration, {
    default: SECOND,
    check: atLeast(0, 'grace period must be greater than or equal to 0'),
  }),
  IgnoreWarnings: attr('ignore_warnings', bool),
});

export const check = block({
  Name: attr('name', text),
  Type: attr('type', text),
  Command: attr('command', text),
  Args: attr('args', textList, { diff: false }),
  Path: attr('path', text),
  Protocol: attr('protocol', text),
  PortLabel: attr('port', text),
  Expose: attr('expose', bool),
  AddressMode: attr('address_mode', text, {
    check: oneOf(['host', 'driver', 'alloc', 'alloc_ipv6', ''], 'invalid address_mode'),
  }),
  Advertise: unstored(attr('advertise', text, { ignored: 'Use "address_mode" instead.' })),
  Interval: attr('interval', duration),
  Timeout: attr('timeout', duration),
  InitialStatus: attr('initial_status', text, {
    check: oneOf(['passing', 'warning', 'critical', ''], 'invalid initial check state'),
  }),
  Notes: attr('notes', text),
  TLSServerName: attr('tls_server_name', text),
  TLSSkipVerify: attr('tls_skip_verify', bool),
  Header: attr('header', mapOf(textList), { diffAs: 'object' }),
  Method: attr('method', text),
  CheckRestart: one('check_restart', checkRestart),
  GRPCService: attr('grpc_service', text),
  GRPCUseTLS: attr('grpc_use_tls', bool),
  TaskName: attr('task', text),
  SuccessBeforePassing: attr('success_before_passing', integer),
  FailuresBeforeCritical: attr('failures_before_critical', integer),
  FailuresBeforeWarning: attr('failures_before_warning', integer),
  Body: attr('body', text),
  OnUpdate: onUpdate,
});

const weights = block({
  Passing: attr('passing', integer, { ifEmpty: 1 }),
  Warning: attr('warning', integer, { ifEmpty: 1 }),
});

export const service = block({
  Name: attr('name', text),
  Tags: attr('tags', textList),
  CanaryTags: attr('canary_tags', textList),
  EnableTagOverride: attr('enable_tag_override', bool),
  PortLabel: attr('port', text),
  AddressMode: attr('address_mode', word<'auto' | 'host' | 'driver' | 'alloc' | 'alloc_ipv6'>(), {
    ifEmpty: 'auto',
    check: oneOf(['auto', 'host', 'driver', 'alloc', 'alloc_ipv6'], 'Invalid service address_mode'),
  }),
  Address: attr('address', text),
  Checks: many('check', check, { diff: 'Check', matchBy: ['Name'], lastPer: 'Name' }),
  /** Handed down to each check. */
  CheckRestart: unstored(one('check_restart', checkRestart)),
  Connect: one('connect', connect, { diff: 'ConsulConnect' }),
  Meta: attr('meta', textMap),
  CanaryMeta: attr('canary_meta', textMap),
  TaggedAddresses: attr('tagged_addresses', textMap),
  TaskName: attr('task', text),
  OnUpdate: onUpdate,
  Identity: one('identity', identity, { checkedElsewhere: true }),
  Weights: one('weights', weights),
  Provider: attr('provider', word<'consul' | 'nomad'>(), {
    ifEmpty: 'consul',
    check: oneOf(['consul', 'nomad'], 'Invalid service provider'),
  }),
  Cluster: attr('cluster', text, { ifEmpty: 'default' }),
  Kind: attr('kind', text),
  Namespace: attr(API_ONLY, text, { default: 'default' }),
});
