// Holds what only Linux has behind one seam, so that macOS gets raw_exec and Docker. See docs/architecture.md.

const SEAM = 'system/platform/';

/** The features that exist on Linux alone. Each asks the seam before it is tried, and is refused by name elsewhere. */
const LINUX_FEATURES = [
  'client/local/agent-scope.ts',
  'runtime/csi/staging-folders.ts',
  'runtime/drivers/exec/',
  'runtime/drivers/raw-exec/launchers.ts',
  'runtime/network/firewall.ts',
  'runtime/task/user.ts',
];

/** These only tell a person about Linux. */
const ADVICE = ['render/cluster/machine-findings.ts'];

const LINUX_PROGRAMS =
  'bwrap|chrt|flock|getent|ionice|iptables|iptables-restore|nft|nproc|nsenter|setpriv|setsid|systemctl|systemd-run|taskset|umount|unshare';

/** Their flags differ between GNU and BSD. Many are plain words too, so it is running one that counts. */
const DIFFERING_PROGRAMS = 'cp|date|df|du|find|ip|mount|ps|readlink|sed|stat|tar|timeout|xargs';

/** The options that both the GNU and the BSD manual give, for the programs in a task's way. */
const PORTABLE_OPTIONS = { split: ['-a', '-b'], env: ['--', '-i'], nice: ['-n'], cat: ['-u'], chown: [], sleep: [] };

const LINUX_ONLY = [
  /(?<![\w.-])\/(?:proc|sys)(?![\w-])/g,
  /\bcgroup\.[a-z_]+'/g,
  new RegExp(`(?<=['\`])(?:${LINUX_PROGRAMS})(?=['\` ])`, 'g'),
  new RegExp(
    `(?<=(?:spawn|spawnSync|execFile\\)?|execFileSync|run|runProgram|outputOf)\\(\\s*')(?:${DIFFERING_PROGRAMS})(?=')`,
    'g',
  ),
  // An abstract socket.
  /\b(?:listen|connect)\(\s*(?:\{\s*path: )?['`]\\0/g,
];
const ASKING_FOR_SYSTEM = /\bprocess\.platform\s*[!=]==|\bos\.(?:platform|type)\(/g;
const PROGRAM_WITH_OPTIONS = new RegExp(
  `(?:^\\s*|['\`|;/]\\s*|until )(${Object.keys(PORTABLE_OPTIONS).join('|')})((?:'?,? \\[?'?-[\\w-]+(?: [^\\s-]\\S*)?)+)`,
  'gm',
);

const withoutComments = (source) => source.replace(/^\s*(?:\/\/.*|\/\*[\s\S]*?\*\/)/gm, '');

/** What is wrong with one file. `path` is relative to src/. */
export function platformViolations(path, source) {
  if (path.startsWith(SEAM)) return [];
  const code = withoutComments(source);
  const usesOf = (pattern) => [...code.matchAll(pattern)].map(([use]) => use);
  const mayUseLinux = [...LINUX_FEATURES, ...ADVICE].some((allowed) => path.startsWith(allowed));
  const uses = [...usesOf(ASKING_FOR_SYSTEM), ...(mayUseLinux ? [] : LINUX_ONLY.flatMap(usesOf))];
  const options = [...code.matchAll(PROGRAM_WITH_OPTIONS)].flatMap(([, program, words]) =>
    words
      .match(/(?<=[ '])-[\w-]+/g)
      .filter((option) => !PORTABLE_OPTIONS[program].includes(option))
      .map((option) => `${program} ${option} is not known to work on macOS`),
  );
  return [...uses.map((use) => `${use} differs between systems, and belongs in src/${SEAM}`), ...options];
}
