import { access, constants } from 'node:fs/promises';
import { messageOf, systemCodeOf } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { MachineSurvey } from '../model/cluster/checkup.ts';
import { Engine, type EngineLocation } from '../runtime/drivers/docker/engine.ts';
import { EngineMonitor } from '../runtime/drivers/docker/engine-monitor.ts';
import { findPodman } from '../runtime/drivers/docker/find-engine.ts';
import { foreseeCgroupSite } from '../runtime/drivers/exec/cgroup-site.ts';
import { openProcessDrivers } from '../runtime/drivers/process-drivers.ts';
import { isOnPath } from '../runtime/drivers/raw-exec/find-program.ts';
import { healthOfPodmanDriver } from '../runtime/engine-site.ts';
import { spaceAt } from '../runtime/host/host-usage.ts';
import { defaultEngine } from '../runtime/machine.ts';
import { gatewayForRelay } from '../runtime/names/name-relay.ts';
import { obstacleToBridge } from '../runtime/network/bridge-offer.ts';
import { isRoot } from '../runtime/task/user.ts';
import { Turnstile } from '../runtime/turnstile.ts';
import { systemClock as clock } from '../system/clock.ts';
import { thisPlatform } from '../system/platform/this-platform.ts';
import type { AgentConfig } from './config.ts';

const ARTIFACT_PROGRAMS = ['git', 'hg', 'bzip2', 'xz', 'zstd'];

/** Only running tasks give a driver anything to say. */
const NO_LOG: Log = { info() {}, warn() {}, error() {} };

/** Asks the probes of a node's fingerprint, and changes nothing. `folder` exists, and is on the home's disk. */
export async function surveyMachine(config: AgentConfig, folder: string): Promise<MachineSurvey> {
  const environment = process.env;
  const cgroups = foreseeCgroupSite();
  const host = { platform: thisPlatform(), environment, clock, log: NO_LOG, takeTurn: new Turnstile().takeTurn };
  const [{ raw_exec, exec, java }, docker, podman] = await Promise.all([
    openProcessDrivers(host, folder, cgroups),
    probedOnce(defaultEngine({ ...config.machine, environment })),
    probedOnce(findPodman(environment)),
  ]);
  return {
    platform: process.platform,
    isRoot: isRoot(),
    drivers: {
      raw_exec: raw_exec.health(),
      exec: exec.health(),
      java: java.health(),
      docker: docker.health,
      podman: healthOfPodmanDriver(podman, docker),
    },
    dockerHost: docker.engine.host,
    isEngineClosedToUser: await isClosedToUser(docker.engine.host.replace('unix://', '')),
    cgroups,
    obstacleToBridge: obstacleToBridge(docker, process.arch),
    obstacleToDns: await gatewayForRelay(docker, async () => docker.bridge?.gateway).then(() => undefined, messageOf),
    artifactPrograms: Object.fromEntries(
      ARTIFACT_PROGRAMS.map((name) => [name, isOnPath(name, environment.PATH ?? '')]),
    ),
    disk: { ...spaceAt(folder), thresholdPercent: config.sweeping.folders.diskPercent },
  };
}

async function probedOnce(location: EngineLocation): Promise<EngineMonitor> {
  const monitor = new EngineMonitor(new Engine(location, clock), clock);
  await monitor.open();
  await monitor.firstProbe;
  monitor.close();
  return monitor;
}

const isClosedToUser = (socket: string): Promise<boolean> =>
  access(socket, constants.W_OK).then(
    () => false,
    (error: unknown) => systemCodeOf(error) === 'EACCES',
  );
