// The words of the policy language, and what each stands for.

const NAMESPACE_READ = [
  'list-jobs',
  'parse-job',
  'read-job',
  'csi-list-volume',
  'csi-read-volume',
  'read-job-scaling',
  'list-scaling-policies',
  'read-scaling-policy',
  'host-volume-read',
] as const;

const NAMESPACE_WRITE = [
  ...NAMESPACE_READ,
  'scale-job',
  'submit-job',
  'dispatch-job',
  'read-logs',
  'read-fs',
  'alloc-exec',
  'alloc-lifecycle',
  'csi-mount-volume',
  'csi-write-volume',
  'submit-recommendation',
  'host-volume-create',
] as const;

/** Each allows one of the things that `submit-job` does. */
const PARTS_OF_SUBMIT_JOB = [
  'register-job',
  'revert-job',
  'deregister-job',
  'purge-job',
  'evaluate-job',
  'force-periodic-job',
  'plan-job',
  'tag-job-version',
  'stable-job',
  'fail-deployment',
  'pause-deployment',
  'promote-deployment',
  'unblock-deployment',
  'cancel-deployment',
  'set-alloc-health-deployment',
  'gc-allocation',
  'pause-allocation',
  'delete-service-registration',
] as const;

const OPERATOR_READ = ['license-read', 'keyring-read'] as const;
const OPERATOR_WRITE = [...OPERATOR_READ, 'snapshot-save', 'keyring-rotate', 'keyring-delete'] as const;

interface Vocabulary {
  /** What `capabilities` may list, besides `deny`. */
  readonly capabilities: readonly string[];
  /** What `policy` may be, besides `deny`, and what that grants. */
  readonly shorthands: Readonly<Record<string, readonly string[]>>;
  /** What comes with a capability. */
  readonly implied?: Readonly<Record<string, readonly string[]>>;
}

const LEVELS = { capabilities: [], shorthands: { read: ['read'], write: ['read', 'write'] } } as const;

/** For each kind of rule, by the name of its block. */
export const VOCABULARY = {
  namespace: {
    capabilities: [
      ...NAMESPACE_WRITE,
      ...PARTS_OF_SUBMIT_JOB,
      'alloc-node-exec',
      'csi-register-plugin',
      'host-volume-register',
      'host-volume-write',
      'host-volume-delete',
      'sentinel-override',
    ],
    shorthands: {
      read: NAMESPACE_READ,
      write: NAMESPACE_WRITE,
      scale: [
        'list-scaling-policies',
        'read-scaling-policy',
        'read-job-scaling',
        'scale-job',
        'read-job',
        'submit-recommendation',
      ],
    },
    implied: {
      'submit-job': PARTS_OF_SUBMIT_JOB,
      'host-volume-write': ['host-volume-register', 'host-volume-create', 'host-volume-delete', 'host-volume-read'],
      'host-volume-register': ['host-volume-create', 'host-volume-read'],
      'host-volume-create': ['host-volume-read'],
    },
  },
  path: { capabilities: ['read', 'list', 'write', 'destroy'], shorthands: {}, implied: { read: ['list'] } },
  node_pool: {
    capabilities: ['read', 'write', 'delete'],
    shorthands: { read: ['read'], write: ['read', 'write', 'delete'] },
  },
  host_volume: {
    capabilities: ['mount-readonly', 'mount-readwrite'],
    shorthands: { read: ['mount-readonly'], write: ['mount-readonly', 'mount-readwrite'] },
  },
  node: LEVELS,
  agent: LEVELS,
  quota: LEVELS,
  operator: {
    capabilities: OPERATOR_WRITE,
    shorthands: { read: ['read', ...OPERATOR_READ], write: ['read', 'write', ...OPERATOR_WRITE] },
  },
  plugin: {
    capabilities: [],
    // As in Nomad, `write` does not include the others here.
    shorthands: { list: ['list'], read: ['list', 'read'], write: ['write'] },
  },
  sentinel: {
    capabilities: ['sentinel-read', 'sentinel-submit', 'sentinel-delete'],
    shorthands: { read: ['sentinel-read'], write: ['sentinel-read', 'sentinel-submit', 'sentinel-delete'] },
  },
} as const satisfies Record<string, Vocabulary>;

export type Subject = keyof typeof VOCABULARY;

export const vocabularyOf = (subject: Subject): Vocabulary => VOCABULARY[subject];

type CapabilityOf<Name extends Subject> = (typeof VOCABULARY)[Name]['capabilities'][number];

export type NamespaceCapability = CapabilityOf<'namespace'>;
export type VariableCapability = CapabilityOf<'path'>;
export type NodePoolCapability = CapabilityOf<'node_pool'>;
export type HostVolumeCapability = CapabilityOf<'host_volume'>;
export type OperatorCapability = CapabilityOf<'operator'>;

/** What a rule grants as a whole, with no name to tell one from another. */
export type Area = 'node' | 'agent' | 'operator' | 'plugin' | 'quota';
export type Level = 'list' | 'read' | 'write';

/** Among a rule's capabilities, it takes away all the others, whichever policy gave them. */
export const DENY = 'deny';

/** One block of a policy, with its shorthand spelled out. */
export interface Rule {
  readonly subject: Subject;
  /** The block's label, which may hold `*`. Empty if it has none. For a path, see `variableName`. */
  readonly pattern: string;
  readonly capabilities: readonly string[];
}

/** A namespace and a path are matched as one text, so the closest rule is the closest over both. */
export const variableName = (namespace: string, path: string): string => `${namespace}\0${path}`;
