import { posix } from 'node:path';

const PURE = ['base', 'hcl', 'filter', 'template', 'jobspec', 'model', 'acl', 'scheduler'];

/** For each folder of src/, the others that it may import. docs/architecture.md explains the layers. */
const MAY_IMPORT = {
  base: [],
  hcl: ['base'],
  filter: ['base'],
  template: ['base'],
  jobspec: ['base', 'hcl', 'template'],
  model: ['base', 'jobspec'],
  acl: ['base', 'hcl', 'filter', 'template', 'jobspec', 'model'],
  scheduler: PURE,
  system: ['base'],
  state: PURE,
  server: [...PURE, 'state'],
  runtime: [...PURE, 'system'],
  http: [...PURE, 'server'],
  discovery: [...PURE, 'server', 'http'],
  agent: [...PURE, 'state', 'server', 'runtime', 'http', 'discovery', 'system'],
  client: [...PURE, 'system'],
  render: PURE,
  dashboard: [...PURE, 'system', 'client', 'render'],
  cli: [...PURE, 'system', 'client', 'render'],
  commands: [...PURE, 'system', 'client', 'render', 'dashboard', 'cli'],
};

/** The files of the CLI that may load the agent: to be one, to ask the machine what one would, and to work on state without one. */
const AGENT_COMMANDS = [
  'commands/agent.ts',
  'commands/doctor.ts',
  'commands/cluster/import.ts',
  'commands/operator/snapshot/inspect.ts',
  'commands/operator/snapshot/restore.ts',
];

/** Node's modules that a pure folder may use, since they can compute without touching the machine. */
const COMPUTING_MODULES = ['node:buffer', 'node:crypto', 'node:path', 'node:util', 'node:zlib'];
const HIDDEN_INPUT =
  /\b(?:Date\.now|new Date\(\)|performance\.now|Math\.random|random(?:UUID|Bytes|Int)\(|set(?:Timeout|Interval|Immediate)\(|process\.(?:env|cwd|pid|platform|hrtime)|fetch\()/g;
const SPECIFIER = /(?:\bfrom |^import |\bimport\()'([^'\n]+)'/gm;

/** What is wrong with one file. `path` is relative to src/. */
export function violations(path, source) {
  const [folder] = path.split('/');
  if (!(folder in MAY_IMPORT)) return [`${folder} is not a known layer`];
  const allowed = [folder, ...MAY_IMPORT[folder], ...(AGENT_COMMANDS.includes(path) ? ['agent'] : [])];
  const isPure = PURE.includes(folder);
  const found = [];
  for (const [, specifier] of source.matchAll(SPECIFIER)) {
    if (specifier.startsWith('.')) {
      const [target] = posix.join(posix.dirname(path), specifier).split('/');
      if (!allowed.includes(target)) found.push(`${folder} may not import ${target} (${specifier})`);
    } else if (isPure && specifier.startsWith('node:') && !COMPUTING_MODULES.includes(specifier)) {
      found.push(`${folder} is pure and may not import ${specifier}`);
    }
  }
  if (isPure) for (const [use] of source.matchAll(HIDDEN_INPUT)) found.push(`${folder} is pure and may not use ${use}`);
  return found;
}
