import { realpathSync, statfsSync } from 'node:fs';
import os from 'node:os';
import { numbersIn } from '../../base/ranges.ts';
import { NOMAD_VERSION, VERSION } from '../../base/version.ts';
import type { MachineSize } from '../../model/nodes/site.ts';
import type { StringMap } from '../../model/record.ts';
import type { Platform } from '../../system/platform/platform.ts';

export const BYTES_PER_MB = 2 ** 20;

/** Some machines, virtual ARM ones above all, do not tell their speed. */
const ASSUMED_CORE_MHZ = 1000;

/** Nomad has Go's names for architectures. */
const GO_ARCHITECTURES: StringMap = { x64: 'amd64', ia32: '386' };

/** What is measured of the machine, once for all local nodes. */
export interface HostFacts {
  readonly cores: number;
  readonly coreIds: readonly number[];
  readonly coreMhz: number;
  readonly memoryMb: number;
  readonly freeDiskMb: number;
  readonly attributes: StringMap;
}

export const sizeOf = ({ cores, coreMhz, memoryMb, freeDiskMb }: HostFacts): MachineSize => ({
  CPU: cores * coreMhz,
  Cores: cores,
  MemoryMB: memoryMb,
  DiskMB: freeDiskMb,
});

export function freeDiskMbAt(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return Math.floor((bavail * bsize) / BYTES_PER_MB);
}

export function measureHost(platform: Platform, allocationsFolder: string): HostFacts {
  const ofPlatform = platform.attributes();
  const [cpu] = os.cpus();
  const cores = os.availableParallelism();
  const measuredMhz = Number(ofPlatform['cpu.frequency']) || cpu?.speed;
  const disk = statfsSync(allocationsFolder);
  const volume = platform.volumeOf(realpathSync(allocationsFolder));
  return {
    cores,
    coreIds: platform.allowedCores() ?? numbersIn(`0-${cores - 1}`),
    coreMhz: measuredMhz || ASSUMED_CORE_MHZ,
    memoryMb: Math.floor(Math.min(os.totalmem(), process.constrainedMemory() || Infinity) / BYTES_PER_MB),
    freeDiskMb: freeDiskMbAt(allocationsFolder),
    attributes: {
      'cpu.arch': GO_ARCHITECTURES[process.arch] ?? process.arch,
      'cpu.numcores': String(cores),
      'cpu.reservablecores': String(cores),
      ...(cpu && { 'cpu.modelname': cpu.model }),
      ...(measuredMhz && { 'cpu.frequency': String(measuredMhz) }),
      'kernel.arch': os.machine(),
      'kernel.name': process.platform,
      'kernel.version': os.release(),
      'nomad.service_discovery': 'true',
      'nomad.version': NOMAD_VERSION,
      'nomadish.version': VERSION,
      'os.name': process.platform,
      'os.version': os.release(),
      'os.signals': Object.keys(os.constants.signals).join(','),
      'unique.hostname': os.hostname(),
      'unique.storage.bytesfree': String(disk.bavail * disk.bsize),
      'unique.storage.bytestotal': String(disk.blocks * disk.bsize),
      ...(volume && { 'unique.storage.volume': volume.device }),
      ...ofPlatform,
    },
  };
}
