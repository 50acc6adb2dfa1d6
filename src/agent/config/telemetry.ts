// The `telemetry` block of Nomad's agent. Metrics need no settings here, so each of its keys draws a warning.

import { attr, block } from '../../jobspec/fields.ts';
import { bool, duration, type Kind, text, textList } from '../../jobspec/kinds.ts';

const ALWAYS_SERVED = '/v1/metrics always has every figure, as JSON or for Prometheus, and needs a token.';
const TAKEN_ON_REQUEST = 'Figures are taken when /v1/metrics is asked for them.';
const FIXED_NAMES = 'The names and labels of metrics are fixed.';
const NEVER_SENT = 'Metrics are sent nowhere: have /v1/metrics scraped instead.';

const CIRCONUS = [
  ...['api_token', 'api_app', 'api_url', 'submission_interval', 'submission_url', 'broker_id', 'broker_select_tag'],
  ...['id', 'force_metric_activation', 'instance_id', 'search_tag', 'display_name', 'tags'].map(
    (name) => `check_${name}`,
  ),
].map((name) => `circonus_${name}`);

const ignoring = (advice: string, kind: Kind<unknown>, names: readonly string[]) =>
  Object.fromEntries(names.map((name) => [name, attr(name, kind, { ignored: advice })]));

export const telemetry = block({
  ...ignoring(ALWAYS_SERVED, bool, [
    'prometheus_metrics',
    'publish_allocation_metrics',
    'publish_node_metrics',
    'filter_default',
    'disable_allocation_hook_metrics',
    'disable_dispatched_job_summary_metrics',
    'disable_quota_utilization_metrics',
    'disable_rpc_rate_metrics_labels',
  ]),
  ...ignoring(ALWAYS_SERVED, textList, ['prefix_filter']),
  ...ignoring(TAKEN_ON_REQUEST, duration, [
    'collection_interval',
    'in_memory_collection_interval',
    'in_memory_retention_period',
  ]),
  ...ignoring(FIXED_NAMES, bool, ['disable_hostname', 'use_node_name', 'include_alloc_metadata_in_metrics']),
  ...ignoring(FIXED_NAMES, textList, ['allowed_metadata_keys_in_metrics']),
  ...ignoring(NEVER_SENT, text, ['statsite_address', 'statsd_address', 'datadog_address', ...CIRCONUS]),
  ...ignoring(NEVER_SENT, textList, ['datadog_tags']),
});
