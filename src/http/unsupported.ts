// Every route of Nomad 1.11 that nomadish does not serve. docs/compatibility.md lists them, and a test compares the two.

import { UserError } from '../base/errors.ts';
import type { Signature } from './route.ts';

export interface UnsupportedFeature {
  /** In the plural. */
  readonly name: string;
  /** Why it is missing, or what to use in its place. */
  readonly instead: string;
  readonly routes: readonly Signature[];
}

/** The routes of a kind of record that can be listed, created, read, changed and deleted. */
const ofRecords = (list: `/${string}`, one: `/${string}`): Signature[] => [
  `GET ${list}`,
  `PUT ${one}`,
  `GET ${one}/:id`,
  `PUT ${one}/:id`,
  `DELETE ${one}/:id`,
];

const MAKE_A_TOKEN = 'Make a token with: nomadish acl token create';
const ENTERPRISE = 'They are part of Nomad Enterprise.';
const ONE_SERVER = 'The agent is the only server, and its nodes run inside it.';

export const UNSUPPORTED_FEATURES: readonly UnsupportedFeature[] = [
  { name: 'Auth methods', instead: MAKE_A_TOKEN, routes: ofRecords('/v1/acl/auth-methods', '/v1/acl/auth-method') },
  { name: 'Binding rules', instead: MAKE_A_TOKEN, routes: ofRecords('/v1/acl/binding-rules', '/v1/acl/binding-rule') },
  {
    name: 'Logins',
    instead: MAKE_A_TOKEN,
    routes: ['PUT /v1/acl/login', 'PUT /v1/acl/oidc/auth-url', 'PUT /v1/acl/oidc/complete-auth'],
  },
  {
    name: 'One-time tokens',
    instead: 'Make a token that expires with: nomadish acl token create -policy NAME -ttl 10m',
    routes: ['PUT /v1/acl/token/onetime', 'PUT /v1/acl/token/onetime/exchange'],
  },
  {
    name: 'Node identities',
    instead: 'A node runs inside the agent, and needs none. Add one with: nomadish node add',
    routes: [
      'PUT /v1/acl/identity/client-introduction-token',
      'GET /v1/client/identity',
      'GET /v1/client/identity/renew',
      'PUT /v1/client/identity/renew',
    ],
  },
  {
    name: 'Changes to the set of servers',
    instead: ONE_SERVER,
    routes: [
      'PUT /v1/agent/join',
      'PUT /v1/agent/force-leave',
      'PUT /v1/agent/servers',
      'DELETE /v1/operator/raft/peer',
      'PUT /v1/operator/raft/transfer-leadership',
    ],
  },
  {
    name: 'Autopilot settings',
    instead: ONE_SERVER,
    routes: ['GET /v1/operator/autopilot/configuration', 'PUT /v1/operator/autopilot/configuration'],
  },
  {
    name: 'Gossip keys',
    instead: ONE_SERVER,
    routes: [
      'GET /v1/agent/keyring/list',
      'PUT /v1/agent/keyring/install',
      'PUT /v1/agent/keyring/use',
      'PUT /v1/agent/keyring/remove',
    ],
  },
  {
    name: 'Root keys',
    instead: "The cluster's keys are files in the keys folder of its home, and are not rotated.",
    routes: ['GET /v1/operator/keyring/keys', 'PUT /v1/operator/keyring/rotate', 'DELETE /v1/operator/keyring/key/:id'],
  },
  {
    name: 'Scheduler workers',
    instead: 'There is one scheduler. Pause it with: nomadish operator scheduler set-config -pause-eval-broker=true',
    routes: ['GET /v1/agent/schedulers', 'GET /v1/agent/schedulers/config', 'PUT /v1/agent/schedulers/config'],
  },
  {
    name: 'Profiles and host reports',
    instead: 'See what this machine can run with: nomadish doctor',
    routes: ['GET /v1/agent/host', 'GET /v1/agent/pprof/*'],
  },
  {
    name: "Exports of the agent's log",
    instead: 'Read it with: nomadish cluster logs',
    routes: ['GET /v1/agent/monitor/export'],
  },
  {
    name: 'Upgrade checks',
    instead: 'Tasks here have only ever reached Vault with their own identities.',
    routes: ['GET /v1/operator/upgrade-check/vault-workload-identity'],
  },
  {
    name: 'Volume snapshots',
    instead: "Use the storage's own tools.",
    routes: ['GET /v1/volumes/snapshot', 'PUT /v1/volumes/snapshot', 'DELETE /v1/volumes/snapshot'],
  },
  {
    name: "Lists of a plugin's own volumes",
    instead: "Use the storage's own tools.",
    routes: ['GET /v1/volumes/external'],
  },
  {
    name: 'Web pages',
    instead: 'Watch the cluster with: nomadish dashboard',
    routes: ['GET /', 'GET /ui', 'GET /ui/*'],
  },
  { name: 'Multi-region deployments', instead: ENTERPRISE, routes: ['PUT /v1/deployment/unblock/:id'] },
  {
    name: 'Task schedules',
    instead: ENTERPRISE,
    routes: ['GET /v1/client/allocation/:id/pause', 'PUT /v1/client/allocation/:id/pause'],
  },
  {
    name: 'Quotas',
    instead: ENTERPRISE,
    routes: [...ofRecords('/v1/quotas', '/v1/quota'), 'GET /v1/quota-usages', 'GET /v1/quota/usage/:id'],
  },
  {
    name: 'Sentinel policies',
    instead: ENTERPRISE,
    routes: [
      'GET /v1/sentinel/policies',
      'GET /v1/sentinel/policy/:id',
      'PUT /v1/sentinel/policy/:id',
      'DELETE /v1/sentinel/policy/:id',
    ],
  },
  {
    name: 'Recommendations',
    instead: ENTERPRISE,
    routes: [
      'GET /v1/recommendations',
      'PUT /v1/recommendations/apply',
      'PUT /v1/recommendation',
      'GET /v1/recommendation/:id',
    ],
  },
  {
    name: 'Licences and utilization reports',
    instead: ENTERPRISE,
    routes: ['GET /v1/operator/license', 'PUT /v1/operator/license', 'PUT /v1/operator/utilization'],
  },
];

export const refusalOf = ({ name, instead }: UnsupportedFeature): UserError =>
  new UserError(`${name} are not supported by nomadish.`, { code: 'unsupported', next: instead });
