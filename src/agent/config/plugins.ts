// The `plugin` blocks of Nomad's agent. Drivers are built in and allow everything, so a setting that would hold jobs
// back is refused: to warn and go on would grant what the operator meant to withhold.

import { attr, block, label, one } from '../../jobspec/fields.ts';
import { bool, duration, freeform, natural, text, textList } from '../../jobspec/kinds.ts';
import { must, oneOf } from '../../jobspec/rules.ts';
import { NODE_RULES } from '../../model/nodes/local-node.ts';

const OWN_NETWORK_IMAGE = "A group's network needs no image from a registry.";

export const alwaysOn = (what: string) =>
  attr('enabled', bool, { default: true, check: must((isOn) => isOn, `${what} cannot be turned off`) });

const volumes = block({
  enabled: alwaysOn('Mounting paths of the host'),
  selinuxLabel: attr('selinuxlabel', text, { ignored: 'Give the label with each volume, as in "data:/data:z".' }),
});

const ofContainers = {
  endpoint: attr('endpoint', text, { check: NODE_RULES.DockerHost }),
  volumes: one('volumes', volumes),
  privileged: attr('allow_privileged', bool, {
    default: true,
    check: must((isAllowed) => isAllowed, 'Privileged containers cannot be forbidden'),
  }),
  capabilities: attr('allow_caps', textList, {
    keepsEmpty: true,
    check: must(
      (names) => !names || names.some((name) => name.toLowerCase() === 'all'),
      'Capabilities cannot be limited to a list. Remove allow_caps, or set it to ["all"]',
    ),
  }),
  runtimes: attr('allow_runtimes', textList, {
    keepsEmpty: true,
    check: must((names) => !names, 'Runtimes cannot be limited to a list. Remove allow_runtimes'),
  }),
  pidsLimit: attr('pids_limit', natural, {
    check: must((limit) => limit === 0, "There is no pids_limit for all tasks. Set it in each task's config"),
  }),
  auth: attr('auth', freeform, {
    ignored: 'The logins of "docker login" are used. DOCKER_CONFIG or REGISTRY_AUTH_FILE can name others.',
  }),
  tls: attr('tls', freeform, { ignored: 'The engine is reached by a Unix socket.' }),
  gc: attr('gc', freeform, { ignored: 'Containers are always removed when they end, and images never are.' }),
  logging: attr('logging', freeform, { ignored: "Set logging in each task's config." }),
  collectsNoLogs: attr('disable_log_collection', bool, { ignored: 'Set logs { disabled = true } for each task.' }),
  extraLabels: attr('extra_labels', textList, { ignored: "Set labels in each task's config." }),
  pullTimeout: attr('image_pull_timeout', duration, { ignored: "Set it in each task's config." }),
  pullPatience: attr('pull_activity_timeout', duration, { ignored: "A task's image_pull_timeout limits its pull." }),
  networkImage: attr('infra_image', text, { ignored: OWN_NETWORK_IMAGE }),
  networkImageTimeout: attr('infra_image_pull_timeout', duration, { ignored: OWN_NETWORK_IMAGE }),
  podmanSocket: attr('socket_path', text, { ignored: "CONTAINER_HOST names Podman's socket." }),
};

export const plugin = block({
  name: label({ check: oneOf(['raw_exec', 'exec', 'java', 'docker', 'nomad-driver-podman'], 'Unknown plugin') }),
  config: one('config', block({ enabled: alwaysOn('A driver'), ...ofContainers })),
});
