import { HOUR, MILLISECOND, SECOND } from '../../src/base/time.ts';

export const SERVICES = [
  { name: 'plain', driver: 'raw_exec', lineBytes: 0 },
  // Its log is rotated every twenty seconds.
  { name: 'loud', driver: 'raw_exec', lineBytes: 1000 },
  { name: 'sandboxed', driver: 'exec', lineBytes: 0 },
  { name: 'contained', driver: 'docker', lineBytes: 100 },
];

export const LINES_PER_BURST = 50;
/** No allocation lives long enough to have its log pruned. */
const LOG_MB = 20;
export const TASK = 'main';
export const EVIDENCE_VOLUME = 'evidence';
/** Every task ends its lines with this, by way of a template. It never changes, so it is no reason for a restart. */
export const SHARED_VARIABLE = { Path: 'nomad/jobs', Items: { ending: '.' } };

/** Prints numbered lines, and says in the ledger that it has. `$run` tells one start from another. */
const SCRIPT = `
  read run </proc/sys/kernel/random/uuid
  note() { echo "$1 $run $2" >>"$LEDGER"; }
  trap 'exit 143' INT TERM
  [ $DRIVER = docker ] && server=$(sed -n 's/^nameserver //p' /etc/resolv.conf | head -n 1)
  note start "$NOMAD_ALLOC_ID $NOMAD_JOB_ID $DRIVER $server"
  n=0
  while :; do
    last=$((n + ${LINES_PER_BURST}))
    while [ $n -lt $last ]; do n=$((n + 1)); echo "$run $n $PADDING$ENDING"; done
    note wrote $n
    [ "$ONCE" ] && break
    sleep 1 & wait
  done
  note done`;

const TEMPLATE = {
  EmbeddedTmpl: `ENDING={{ with nomadVar "${SHARED_VARIABLE.Path}" }}{{ .ending }}{{ end }}`,
  DestPath: 'local/env',
  Envvars: true,
  ChangeMode: 'restart',
  Splay: MILLISECOND,
};

/** A rollout and a drain wait for it, so neither ends if a restarted agent forgets to run it. */
const CHECK = { Type: 'script', TaskName: TASK, Command: '/bin/true', Interval: SECOND, Timeout: 10 * SECOND };

export interface Site {
  image: string;
  ledgerFile: string;
}

function groupOf({ image, ledgerFile }: Site, driver: string, env: Record<string, string>) {
  const hasOwnFiles = driver !== 'raw_exec';
  const task = {
    Name: TASK,
    Driver: driver,
    Config: { command: '/bin/sh', args: ['-c', SCRIPT], ...(driver === 'docker' && { image }) },
    Env: { ...env, DRIVER: driver, LEDGER: hasOwnFiles ? '/evidence/ledger' : ledgerFile },
    VolumeMounts: hasOwnFiles ? [{ Volume: EVIDENCE_VOLUME, Destination: '/evidence' }] : null,
    Templates: [TEMPLATE],
    Resources: { CPU: 10, MemoryMB: 32 },
    LogConfig: { MaxFiles: LOG_MB, MaxFileSizeMB: 1 },
  };
  return {
    Name: 'group',
    Tasks: [task],
    EphemeralDisk: { SizeMB: LOG_MB + 1 },
    Volumes: { [EVIDENCE_VOLUME]: { Name: EVIDENCE_VOLUME, Type: 'host', Source: EVIDENCE_VOLUME } },
    // No fault may use these up, or a job would be right to stay down.
    RestartPolicy: { Attempts: 1000, Interval: HOUR, Delay: SECOND, Mode: 'fail' },
    ReschedulePolicy: { Unlimited: true, Attempts: 0, Delay: 5 * SECOND, DelayFunction: 'constant' },
  };
}

/** Each revision replaces the tasks of the one before. */
export function serviceJob(site: Site, name: string, count: number, revision: string) {
  const { driver, lineBytes } = SERVICES.find((each) => each.name === name);
  const MinHealthyTime = 300 * MILLISECOND;
  // Beyond the reach of any step of the clock.
  const deadlines = { HealthyDeadline: 24 * HOUR, ProgressDeadline: 48 * HOUR };
  const group = {
    ...groupOf(site, driver, { REVISION: revision, PADDING: '-'.repeat(lineBytes) }),
    Count: count,
    Services: [{ Name: name, Checks: [CHECK] }],
    Update: { MaxParallel: 1, MinHealthyTime, ...deadlines },
    Migrate: { MaxParallel: 1, MinHealthyTime, HealthyDeadline: deadlines.HealthyDeadline },
  };
  return { ID: name, Type: 'service', Meta: { revision }, TaskGroups: [group] };
}

export const batchJob = (site: Site, driver: string) => ({
  ID: `once-${driver}`,
  Type: 'batch',
  ParameterizedJob: {},
  TaskGroups: [groupOf(site, driver, { ONCE: 'yes' })],
});
