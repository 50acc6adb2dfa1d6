// What sets of policies allow. The answers are those of Nomad 1.11.3.

const ns = (name: string, body: string) => `namespace "${name}" { ${body} }\n`;
const may = (...capabilities: string[]) => `capabilities = ${JSON.stringify(capabilities)}`;
const paths = (rules: Record<string, string[]>) =>
  `variables {\n${Object.entries(rules)
    .map(([path, capabilities]) => `path "${path}" { ${may(...capabilities)} }\n`)
    .join('')}}`;
const [READ, WRITE, DENY] = ['read', 'write', 'deny'].map((word) => `policy = "${word}"`);

export interface Case {
  name: string;
  policies: string[];
  /** Set if the policies are attached to task `t` of group `g` of job `app`, which then asks. */
  isTask?: boolean;
  /** A question is a subject, a capability, and then the names that it takes. */
  yes: string[];
  no: string[];
}

export const CASES: Case[] = [
  {
    name: 'read, in one namespace',
    policies: [ns('default', READ)],
    yes: ['namespace list-jobs default', 'namespace read-job default', 'sees - default', 'services - default'],
    no: ['namespace submit-job default', 'namespace read-job prod', 'sees - prod', 'services - prod', 'node read'],
  },
  {
    name: 'write gives no variables',
    policies: [ns('default', WRITE)],
    yes: ['namespace submit-job default', 'namespace dispatch-job default', 'namespace plan-job default'],
    no: ['variable read default a', 'variable write default a', 'variable list default a'],
  },
  {
    name: 'scale',
    policies: [ns('default', 'policy = "scale"')],
    yes: ['namespace read-job default'],
    no: ['namespace list-jobs default', 'namespace submit-job default'],
  },
  {
    name: 'a shorthand and capabilities add up, and so do policies',
    policies: [ns('prod', `${READ}\n${may('plan-job')}`), ns('prod', may('dispatch-job'))],
    yes: ['namespace list-jobs prod', 'namespace plan-job prod', 'namespace dispatch-job prod'],
    no: ['namespace submit-job prod'],
  },
  {
    name: 'deny wins, whichever comes first',
    policies: [ns('prod', DENY) + ns('default', WRITE), ns('prod', WRITE) + ns('default', may('deny'))],
    yes: [],
    no: ['namespace read-job prod', 'namespace read-job default', 'sees - prod'],
  },
  {
    name: 'an exact name beats a glob, even one that denies',
    policies: [ns('*', DENY), ns('prod', READ)],
    yes: ['namespace read-job prod'],
    no: ['namespace read-job prod-api'],
  },
  {
    name: 'only the closest glob counts',
    policies: [ns('*', WRITE) + ns('prod*', READ), ns('prod-a*', DENY)],
    yes: ['namespace submit-job default', 'namespace read-job prod', 'namespace read-job prod-web'],
    no: ['namespace submit-job prod', 'namespace submit-job prod-web', 'namespace read-job prod-api'],
  },
  {
    name: 'of globs that are as close, the last by its text counts',
    policies: [ns('prod*', READ) + ns('*-api', WRITE) + ns('p*-w*b', DENY)],
    yes: ['namespace read-job prod-api', 'namespace read-job prod-web'],
    no: ['namespace submit-job prod-api'],
  },
  {
    name: 'a rule for variables alone still hides the glob',
    policies: [ns('*', READ), ns('prod', paths({ a: ['read'] }))],
    yes: ['variable read prod a', 'namespace read-job default'],
    no: ['namespace read-job prod', 'sees - prod'],
  },
  {
    name: 'what each capability on variables gives',
    policies: [ns('default', paths({ a: ['read'], b: ['write'], 'a/b': ['list'], 'a/b/c': ['destroy'] }))],
    yes: [
      'variable list default a',
      'variable write default b',
      'variable list default a/b',
      'variable destroy default a/b/c',
    ],
    no: [
      'variable write default a',
      'variable read default b',
      'variable list default b',
      'variable destroy default b',
      'variable read default a/b',
      'variable read prod a',
    ],
  },
  {
    name: 'a star in a path crosses slashes, and the closest counts',
    policies: [ns('default', paths({ '*': ['write'], 'a/*': ['read'] })), ns('default', paths({ 'a/b': ['deny'] }))],
    yes: ['variable write default a', 'variable read default a/b/c'],
    no: ['variable read default a', 'variable read default a/b', 'variable write default a/b/c'],
  },
  {
    name: 'a namespace and a path are matched together',
    policies: [ns('*', paths({ 'a/b/*': ['read'], b: ['read'] })), ns('prod', paths({ 'a/*': ['write'] }))],
    yes: ['variable read prod b', 'variable read default a/b/c', 'variable write prod a/b/c'],
    no: ['variable read prod a/b/c'],
  },
  {
    name: 'denying a namespace leaves its variables to their own rules',
    policies: [
      ns('*', paths({ '*': ['read'] })),
      ns('prod', DENY),
      ns('default', `${DENY}\n${paths({ '*': ['deny'] })}`),
    ],
    yes: ['variable read prod a', 'variable list prod a'],
    no: ['namespace read-job prod', 'variable read default a'],
  },
  {
    name: 'the highest level counts',
    policies: [`node { ${READ} }\nagent { ${READ} }`, `node { ${WRITE} }\noperator { ${READ} }`],
    yes: ['node read', 'node write', 'agent read', 'operator read'],
    no: ['agent write', 'operator write', 'plugin list', 'pool read default'],
  },
  {
    name: 'deny beats a level',
    policies: [
      `node { ${WRITE} }\noperator { ${WRITE} }\nagent { ${WRITE} }`,
      `node { ${DENY} }\noperator { ${DENY} }`,
    ],
    yes: ['agent write'],
    no: ['node read', 'operator read'],
  },
  { name: 'listing plugins', policies: ['plugin { policy = "list" }'], yes: ['plugin list'], no: ['plugin read'] },
  { name: 'reading plugins', policies: [`plugin { ${READ} }`], yes: ['plugin list', 'plugin read'], no: [] },
  { name: 'writing plugins', policies: [`plugin { ${WRITE} }`], yes: [], no: ['plugin list', 'plugin read'] },
  {
    name: 'node pools',
    policies: [`node_pool "*" { ${READ} }\nnode_pool "gpu*" { ${WRITE} }\nnode_pool "gpu_2" { ${may('write')} }`],
    yes: ['pool read default', 'pool delete gpu_1', 'pool write gpu_2'],
    no: ['pool write other', 'pool read gpu_2', 'pool delete gpu_2'],
  },
  {
    name: 'host volumes',
    policies: [
      ns('default', WRITE),
      `host_volume "*" { ${READ} }\nhost_volume "tmp*" { ${WRITE} }\nhost_volume "keys" { ${DENY} }`,
    ],
    yes: ['volume mount-readonly data', 'volume mount-readwrite tmp1'],
    no: ['volume mount-readwrite data', 'volume mount-readonly keys'],
  },
  {
    name: 'JSON',
    policies: [
      '{"namespace": {"prod": {"policy": "read", "variables": {"path": {"a": {"capabilities": ["read"]}}}}}, "node": {"policy": "read"}}',
    ],
    yes: ['namespace read-job prod', 'variable read prod a', 'node read'],
    no: ['namespace read-job default', 'variable read prod b', 'node write'],
  },
  {
    name: 'a task with no policy',
    isTask: true,
    policies: [],
    yes: [
      ...['', '/app', '/app/g', '/app/g/t'].flatMap((end) =>
        ['read', 'list'].map((verb) => `variable ${verb} default nomad/jobs${end}`),
      ),
      'services - default',
      'services - prod',
    ],
    no: [
      ...['/other', '/app/h', '/app/g/u', '/app/g/t/x'].map((end) => `variable read default nomad/jobs${end}`),
      'variable list default nomad/jobs/other',
      'variable write default nomad/jobs/app',
      'variable read prod nomad/jobs/app',
      'namespace read-job default',
      'sees - default',
      'node read',
      'pool read default',
    ],
  },
  {
    name: "a rule for the very path replaces a task's own right",
    isTask: true,
    policies: [ns('default', paths({ 'nomad/jobs/app': ['deny'], 'nomad/jobs/app/g': ['write'], a: ['read'] }))],
    yes: ['variable write default nomad/jobs/app/g', 'variable read default a', 'variable read default nomad/jobs'],
    no: ['variable read default nomad/jobs/app', 'variable read default nomad/jobs/app/g'],
  },
  {
    name: "a glob does not replace a task's own right",
    isTask: true,
    policies: [ns('default', paths({ 'nomad/jobs/*': ['deny'] }))],
    yes: ['variable read default nomad/jobs/app'],
    no: ['variable read default nomad/jobs/other'],
  },
  {
    name: "a glob adds to a task's own right",
    isTask: true,
    policies: [ns('default', paths({ 'nomad/jobs/*': ['write'] }))],
    yes: [
      'variable read default nomad/jobs/app',
      'variable write default nomad/jobs/app',
      'variable write default nomad/jobs/other',
    ],
    no: ['variable read default nomad/jobs/other'],
  },
  {
    name: 'a task that is denied its namespace',
    isTask: true,
    policies: [ns('default', DENY)],
    yes: ['services - default', 'variable read default nomad/jobs/app'],
    no: ['namespace read-job default'],
  },
];
