// Where the two agents may differ. Each exception names the row of docs/differences.md that says so.
import type { Difference } from './compare.ts';

export interface Exception {
  /** The first cell of its row. */
  row: string;
  at: RegExp;
  /** Narrows it by the two values. */
  when?: (nomad: unknown, ours: unknown) => boolean;
}

export const excuses = ({ at, when }: Exception, difference: Difference) =>
  at.test(difference.at) && (when?.(difference.nomad, difference.ours) ?? true);

/** Whether these show is a matter of luck, so a run without them does not prove that they are over. */
export const ROWS_OF_CHANCE = ["A job's deployments", 'A group that has lost all of its allocations'];

const onlyNomads = (_nomad, ours) => ours === undefined;
const onlyOurs = (nomad) => nomad === undefined;
const onlyOne = (nomad, ours) => nomad === undefined || ours === undefined;
const blankInNomads = (nomad) => nomad === 0 || nomad === '';
const being = (theirs: unknown, own: unknown) => (nomad, ours) => nomad === theirs && ours === own;

type Place = RegExp | [at: RegExp, when: Exception['when']];

const BY_ROW: Record<string, Place[]> = {
  // Refusals
  'The text of an error': [
    [/ > body$/, (nomad, ours) => typeof ours === 'string' && nomad !== '' && ours.startsWith(`${nomad}\n`)],
    /GET (job\/none\/actions|client\/fs\/stat\/.*path=none) > body$/,
  ],
  'Validation messages': [/(validate\/job > body\.Error|\(invalid\) > body)$/],
  'An invalid job; a stale `-check-index`': [[/\(invalid\) > status$/, being(500, 400)]],
  "A missing job's `actions`": [[/GET job\/none\/actions > status$/, being(500, 404)]],
  'A route that does not exist; a job that asks for what the agent cannot do': [/GET nothing > /],
  'Stopping a job that does not exist, over HTTP': [/DELETE job\/none > /],
  'A refusal from `fs/cat` or `fs/readat`': [/fs\/cat\/.*path=none > (status|body)$/],
  '`/v1/client/allocation/:id/gc` of one in use': [/client\/allocation\/.*\/gc > (status|body)$/],

  // Headers
  '`X-Content-Type-Options` and `Cache-Control`': [
    [/headers\.x-content-type-options$/, being(undefined, 'nosniff')],
    [/client\/fs\/.*headers\.cache-control$/, being(undefined, 'no-cache')],
    [/jwks\.json > headers\.cache-control$/, (_nomad, ours) => ours === 'max-age=300'],
  ],
  '`X-Nomad-Index`, `-KnownLeader` and `-LastContact`': [
    [
      /(actions|openid-configuration|path=none|\/tag|lock-renew) > headers\.x-nomad-(index|knownleader|lastcontact)$/,
      onlyOurs,
    ],
    /(job\/web\/actions|job\/pool\/revert) > headers\.x-nomad-(index|knownleader|lastcontact)$/,
  ],
  "The `Content-Type` of `fs/stream`, and of a variable's conflict": [
    /(fs\/stream\/.*|var\/a\/b\?cas=\d) > headers\.content-type$/,
  ],

  // The agent and its node
  '`/v1/agent/self` and `members`': [
    [/GET agent\/(self|members) > body\./, onlyOne],
    /agent\/self > body\.config\.UI\./,
  ],
  '`/v1/metrics`': [/GET metrics > body\.(Counters|Gauges|Samples)\b/],
  "Fields of Nomad's inner workings": [
    [/\.(ComputedClass|CgroupParent|Processors|Last(AllocUpdate|MissedHeartbeat)Index)$/, onlyNomads],
    [/\.(IdentitySigningKeyID|SigningKeyID|ClassEligibility)$/, onlyNomads],
  ],
  'Fields that Nomad leaves blank': [
    [/deployment.*\.ModifyTime$/i, blankInNomads],
    [/(Events\.0\.CreateIndex|eligibility.*NodeModifyIndex|(create > body\.Volume|Scaling)\.\w+Index)$/, blankInNomads],
    [/(Roles\.0\.Name|daemon.*Metrics\.NodePool)$/, blankInNomads],
    [/^events: HostVolume {2}> $/, onlyNomads],
  ],
  "A node's drivers and attributes": [
    [/\.(Drivers\.\w+|Attributes\.[\w.]+)$/, onlyOne],
    /\.Drivers\.(?!raw_exec)\w+\.|\.Attributes\.driver\.java\./,
  ],
  "A node's networks": [/\.NodeResources\.(Node)?Networks\b/],
  'Node pools': [
    [/GET node\/pool.*\.Hash$/, onlyNomads],
    [/^events: NodePool \w+ > $/, onlyNomads],
  ],

  // Jobs
  "A job's `NomadTokenID`": [[/\.NomadTokenID$/, being('<id>', '')]],
  "`Status` and `Stable` of a job's earlier version, and of an allocation's `Job`": [
    /body\.(Versions\.[1-9]\.Status|(\d\.)?Job\.(Status|Stable))$/,
  ],
  'The version that a stop makes': [[/^events: Job .*\.Stable$/, being(true, false)]],
  'A scaling policy of a stopped job': [[/^events: Job web .*Scaling\.Enabled$/, being(false, true)]],
  "A job's `Payload` in an event": [/^events: Job .*\.Job\.Payload$/],
  'The diff of an edited `consul` or `sds` block, and of an unchanged `scaling` block': [
    [/\.TaskGroups\.0\.Objects$/, (nomad, ours) => nomad?.length === 1 && nomad[0].Name === 'Scaling' && ours === null],
  ],

  // Scheduling
  "A job's deployments": [[/job\/web\/deployments > isSorted$/, being(true, false)]],
  'An evaluation that would change nothing': [
    [/GET evaluations\?job=web > body$/, (nomad, ours) => nomad.length > ours.length],
    /eligibility \(back\) > body\.EvalCreateIndex$/,
  ],
  'What an evaluation records of its job and its plan': [
    [/\.SnapshotIndex$/, onlyNomads],
    [/^events: Evaluation .*\.(JobModifyIndex|QueuedAllocations|PlanAnnotations|DesiredTGUpdates\.app)$/, onlyOne],
    /^events: Evaluation <.*stop> .*\.(DeploymentID|FilterKeys\.1)$/,
    /^events: Evaluation <evaluation of purge of daemon> .*\.Evaluation\.Type$/,
  ],
  '`AllocationTime` in placement metrics': [[/\.AllocationTime$/, (_nomad, ours) => ours === 0]],
  '`DesiredDescription` after a reschedule': [/doomed.*\.DesiredDescription$/],
  'A group that has lost all of its allocations': [/^events: Deployment <pool deployment 2> > /],
  '`DeploymentStatus` of a replacement outside a deployment': [
    /(<pool allocation 2> > .*|job\/pool\/allocations > body\.2)\.DeploymentStatus$/,
  ],
  "An event's `Type`": [/^events: (Job|Evaluation|Deployment|Allocation|Node|HostVolume) .* > body\.Type$/],

  // Tasks, services and volumes
  'Health after a deployment': [[/\.Health$/, (nomad, ours) => nomad === undefined && typeof ours === 'object']],
  "A registration's health": [[/\.Health$/, being(undefined, 'passing')]],
  'Services of the `consul` provider': [[/\.Provider$/, being(undefined, 'nomad')]],
  "A task's figures": [/\/stats > body\..*\.(Pids|MemoryStats\.Measured)$/],
  'The `Signaling` event': [
    [/\.Details\.task_signal(_reason)?$/, onlyOurs],
    [/\.(DisplayMessage|TaskSignal)$/, (_nomad, ours) => /SIGCONT$/.test(ours)],
  ],
  'A new volume': [[/create > body\.Volume\.State$/, being('pending', 'ready')]],
  'A claim on a `sticky` volume': [[/claims > body\.0\.AllocName$/, onlyOurs]],

  // Namespaces and access
  "A namespace's `Hash`": [[/GET namespace.*\.Hash$/, onlyNomads]],
  '`filter`, `reverse` and paging': [/GET namespaces\?per_page=1 > (body|headers\.x-nomad-nexttoken)$/],
  'Policies, roles and tokens as JSON': [[/^(access:|events: ACL).*\.(Hash|RulesJSON)$/, onlyNomads]],
  '`acl bootstrap`': [[/GET acl\/tokens > body\.0\.Name$/, being('Bootstrap Token', 'Owner Token')]],
};

export const EXCEPTIONS: Exception[] = Object.entries(BY_ROW).flatMap(([row, places]) =>
  places.map((place) => (Array.isArray(place) ? { row, at: place[0], when: place[1] } : { row, at: place })),
);
