import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { processTableReader } from '../host/process-table.ts';
import { Turnstile } from '../turnstile.ts';
import type { Driver } from './driver.ts';
import { type CgroupSite, findCgroupSite } from './exec/cgroup-site.ts';
import { execDriver } from './exec/exec-driver.ts';
import { probeSandbox } from './exec/probe.ts';
import { javaDriver } from './java/java-driver.ts';
import type { ProcessHost } from './raw-exec/process-driver.ts';
import { rawExecDriver } from './raw-exec/raw-exec-driver.ts';

/** The drivers that run the host's own programs, by name. */
export async function openProcessDrivers(
  machine: Omit<ProcessHost, 'readProcessTable'> & { readonly takeTurnToStop?: () => Promise<void> },
  allocationsFolder: string,
  cgroupSite: CgroupSite = findCgroupSite(),
): Promise<Readonly<Record<'raw_exec' | 'exec' | 'java', Driver>>> {
  const host = {
    ...machine,
    readProcessTable: processTableReader(machine.platform, machine.takeTurnToStop ?? new Turnstile().takeTurn),
  };
  const stateFolder = dirname(realpathSync(allocationsFolder));
  const sandboxHost = { ...host, cgroupSite, stateFolder, health: await probeSandbox(host, cgroupSite) };
  return { raw_exec: rawExecDriver(host), exec: execDriver(sandboxHost), java: javaDriver(sandboxHost) };
}
