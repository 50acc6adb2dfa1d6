import { API_ONLY, attr, block, label, many, one, serverOwned, shorthand, unstored, type Written } from '../fields.ts';
import { bool, integer, natural, text, textList, textMap, word } from '../kinds.ts';
import { between, must, oneOf, present } from '../rules.ts';
import { forAllTasks, group, handDown } from './group.ts';
import { multiregion, parameterized, periodic } from './launch.ts';
import { affinity, constraint, spread } from './placement.ts';
import { migrate, reschedule, update } from './policies.ts';
import { task } from './task.ts';

const JOB_TYPES = ['service', 'batch', 'system', 'sysbatch'] as const;

const link = block({
  Label: attr('label', text),
  URL: unstored(attr('url', text)),
  /** How `URL` is spelt once stored. */
  Url: attr(API_ONLY, text, { default: '' }),
});
const ui = block({
  Description: attr('description', text),
  Links: many('link', link, { diff: 'Link', matchBy: 'order' }),
});

const versionTag = block({
  Name: attr(API_ONLY, text),
  Description: attr(API_ONLY, text),
  TaggedTime: attr(API_ONLY, integer),
});

const counter = serverOwned(attr(API_ONLY, natural, { default: 0 }));

export const job = block(
  {
    Region: attr('region', text, { default: 'global', ifEmpty: 'global' }),
    Namespace: attr('namespace', text, { default: 'default', ifEmpty: 'default' }),
    ID: attr('id', text, { default: '', diff: false, check: present('Missing job ID') }),
    Name: attr('name', text, { default: '', check: present('Missing job name') }),
    Type: attr('type', word<(typeof JOB_TYPES)[number]>(), {
      default: 'service',
      check: oneOf(JOB_TYPES, 'Invalid job type'),
    }),
    Priority: attr('priority', integer, {
      default: 50,
      ifEmpty: 50,
      check: between(1, 100, 'job priority must be between [1, 100]'),
    }),
    AllAtOnce: attr('all_at_once', bool, { default: false }),
    Datacenters: attr('datacenters', textList, {
      ifEmpty: ['*'],
      diffAs: 'set',
      check: must((names) => !names?.includes(''), 'Job datacenter must be non-empty string'),
    }),
    NodePool: attr('node_pool', text, { default: 'default', ifEmpty: 'default' }),
    Constraints: many('constraint', constraint, { diff: 'Constraint' }),
    Affinities: many('affinity', affinity, { diff: 'Affinity' }),
    TaskGroups: many('group', group, { always: true, diff: false }),
    /** Once stored, only `Stagger` and `MaxParallel` are kept here. What counts is each group's `Update`. */
    Update: one('update', update, { always: true, diff: false }),
    Multiregion: one('multiregion', multiregion),
    Spreads: many('spread', spread, { diff: false }),
    Periodic: one('periodic', periodic),
    ParameterizedJob: one('parameterized', parameterized),
    Reschedule: unstored(one('reschedule', reschedule)),
    Migrate: unstored(one('migrate', migrate)),
    Meta: attr('meta', textMap, { asArgument: 'too' }),
    UI: one('ui', ui),
    Stop: attr(API_ONLY, bool, { default: false }),
    ParentID: attr(API_ONLY, text, { default: '' }),
    Dispatched: attr(API_ONLY, bool),
    DispatchIdempotencyToken: attr(API_ONLY, text, { default: '' }),
    /** Base64. */
    Payload: attr(API_ONLY, text, { default: null, diff: false }),
    ConsulNamespace: attr(API_ONLY, text, { default: '' }),
    VaultNamespace: attr(API_ONLY, text, { default: '' }),
    NomadTokenID: serverOwned(attr(API_ONLY, text, { default: '' })),
    Status: serverOwned(
      attr(API_ONLY, word<'pending' | 'running' | 'dead'>(), { default: 'pending', ifEmpty: 'pending' }),
    ),
    StatusDescription: serverOwned(attr(API_ONLY, text, { default: '' })),
    Stable: serverOwned(attr(API_ONLY, bool, { default: false })),
    Version: counter,
    SubmitTime: counter,
    CreateIndex: counter,
    ModifyIndex: counter,
    JobModifyIndex: counter,
    VersionTag: serverOwned(one(API_ONLY, versionTag)),
    label: shorthand(label()),
    /** A task outside any group gets a group of its own. */
    tasks: shorthand(many('task', task)),
    ...forAllTasks,
  },
  (given) => {
    const implied = (given.tasks ?? []).map((each) => ({ Name: each.Name, Tasks: [each] }));
    const groups = [...implied, ...(given.TaskGroups ?? [])].map(
      (each) => ({ ...each, Tasks: handDown(given, each.Tasks) }) as Written<typeof group>,
    );
    const ID = given.ID ?? given.label;
    return { ...given, ID, Name: given.Name ?? given.label, TaskGroups: groups.length > 0 ? groups : null };
  },
);
