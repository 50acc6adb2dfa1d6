import { type Finding, fine, lacking, type MachineSurvey } from '../../model/cluster/checkup.ts';
import { formatBytes } from '../text/units.ts';

const NEEDS_LINUX = 'Use a Linux machine, or the docker driver.';
const NEEDS_ENGINE = 'Get the docker driver to work first.';

/** The packages whose names are not those of their programs. */
const PACKAGES: Readonly<Record<string, string>> = { hg: 'mercurial', xz: 'xz (xz-utils on Debian)' };

export const driverFindings = (survey: MachineSurvey): Finding[] =>
  [rawExec, exec, java, docker, podman].map((finding) => finding(survey));

/** `getsOwnScope`: systemd would give an agent a cgroup of its own, so this command's says nothing about it. */
export const machineFindings = (survey: MachineSurvey, getsOwnScope: boolean): Finding[] => [
  user(survey),
  limits(survey, getsOwnScope),
  bridge(survey),
  dns(survey),
  artifacts(survey),
  disk(survey),
];

function rawExec({ drivers: { raw_exec: health } }: MachineSurvey): Finding {
  return health.state === 'healthy'
    ? fine('raw_exec', "Runs this machine's programs, with no isolation")
    : lacking('raw_exec', health.description, 'Install coreutils and util-linux.');
}

function exec(survey: MachineSurvey): Finding {
  const { state, description } = survey.drivers.exec;
  if (state !== 'healthy') return lacking('exec', description, sandboxRemedy(survey));
  return fine('exec', `bubblewrap makes sandboxes${survey.isRoot ? '' : ', in user namespaces'}`);
}

function sandboxRemedy({ platform, isRoot, drivers }: MachineSurvey): string {
  if (platform !== 'linux') return NEEDS_LINUX;
  if (drivers.exec.state === 'undetected') return 'Install the packages bubblewrap and util-linux.';
  return isRoot
    ? 'If this is a container, give it the right to make namespaces and mounts.'
    : 'Allow user namespaces, or run as root. They are off if "sysctl user.max_user_namespaces" or "kernel.unprivileged_userns_clone" is 0. On Ubuntu, bwrap needs an AppArmor profile that allows them.';
}

function java({ drivers: { java: health } }: MachineSurvey): Finding {
  const version = health.attributes?.version;
  if (!version) return lacking('java', health.description, 'Install a Java runtime, or set JAVA_HOME to one.');
  return health.state === 'healthy'
    ? fine('java', `Java ${version}`)
    : lacking('java', `Java ${version} has no sandbox to run in`, 'Get the exec driver to work first.');
}

function docker({ drivers: { docker: health }, dockerHost, isEngineClosedToUser }: MachineSurvey): Finding {
  if (health.state === 'healthy') return fine('docker', `Version ${health.attributes?.version} at ${dockerHost}`);
  const remedy =
    health.state === 'unhealthy'
      ? 'Restart the engine.'
      : isEngineClosedToUser
        ? 'Join its group with "sudo usermod -aG docker $USER" and log in again, or use a rootless engine.'
        : 'Install and start Docker or Podman, or set DOCKER_HOST to the unix:// socket of one.';
  return lacking('docker', health.description, remedy);
}

function podman({ drivers: { podman: health }, isRoot }: MachineSurvey): Finding {
  if (health.state === 'healthy')
    return fine(
      'podman',
      health.attributes?.stand_in ? 'Its tasks go to Docker' : `Version ${health.attributes?.version}`,
    );
  const start = `systemctl ${isRoot ? '' : '--user '}enable --now podman.socket`;
  return lacking('podman', health.description, `Install Podman, and run: ${start}`);
}

const user = ({ isRoot }: MachineSurvey): Finding =>
  isRoot
    ? fine('user', 'root, so a task can run as any user')
    : lacking(
        'user',
        'Not root, so processes cannot run as another user or join a bridge network',
        'For jobs that need either, run nomadish as root or use containers.',
      );

function limits({ platform, isRoot, cgroups }: MachineSurvey, getsOwnScope: boolean): Finding {
  if (platform !== 'linux') return lacking('limits', 'Only containers are held to their memory', NEEDS_LINUX);
  if (getsOwnScope) return fine('limits', 'systemd gives the agent a cgroup of its own for exec and java tasks');
  const { version, memory, cpu, obstacle } = cgroups;
  if (memory && cpu)
    return fine('limits', `cgroups v${version} hold exec and java tasks to their memory and CPU shares`);
  const missing = [...(memory ? [] : ['memory limits']), ...(cpu ? [] : ['CPU shares'])].join(' or ');
  const asOthers = version === 1 ? 'Run nomadish as root.' : 'Run "loginctl enable-linger", and restart the agent.';
  const asRoot = 'Run the agent as a service with Delegate=yes. In a container, mount /sys/fs/cgroup writable.';
  return lacking('limits', `No ${missing} for exec and java tasks: ${obstacle}`, isRoot ? asRoot : asOthers);
}

function bridge({ drivers, obstacleToBridge }: MachineSurvey): Finding {
  if (drivers.docker.state !== 'healthy') return lacking('bridge', 'No engine to make group networks', NEEDS_ENGINE);
  return obstacleToBridge
    ? lacking('bridge', obstacleToBridge, 'Use an engine for Linux containers, with its default bridge.')
    : fine('bridge', 'Groups can have networks of their own');
}

function dns({ drivers, obstacleToDns }: MachineSurvey): Finding {
  if (drivers.docker.state !== 'healthy') return lacking('dns', 'No engine to serve .consul names', NEEDS_ENGINE);
  return obstacleToDns
    ? lacking(
        'dns',
        `Tasks cannot look up .consul names: ${obstacleToDns}`,
        'Use Docker Engine on Linux, not rootless.',
      )
    : fine('dns', 'Containers and bridge groups can look up .consul names');
}

function artifacts({ artifactPrograms }: MachineSurvey): Finding {
  const all = Object.keys(artifactPrograms);
  const missing = all.filter((name) => !artifactPrograms[name]);
  if (missing.length === 0) return fine('artifacts', `HTTP, and ${all.join(', ')}`);
  const packages = missing.map((name) => PACKAGES[name] ?? name).join(', ');
  return lacking('artifacts', `Those that need ${missing.join(', ')} cannot be fetched`, `Install ${packages}.`);
}

function disk({ disk: { Available, UsedPercent, thresholdPercent } }: MachineSurvey): Finding {
  const detail = `${formatBytes(Available)} free, ${Math.round(UsedPercent)}% used`;
  return UsedPercent > thresholdPercent
    ? lacking(
        'disk',
        `${detail}. Above ${thresholdPercent}%, the logs and files of ended allocations are deleted`,
        'Free some space, or set NOMADISH_HOME to a folder on another disk.',
      )
    : fine('disk', detail);
}
