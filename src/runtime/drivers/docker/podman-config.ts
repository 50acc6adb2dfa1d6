import { isAbsolute, join } from 'node:path';
import { decodeDockerConfig } from '../../../jobspec/drivers/docker.ts';
import { decodePodmanConfig, type PodmanConfig } from '../../../jobspec/drivers/podman.ts';
import { StartFailure } from '../../task/start-failure.ts';
import type { Launch } from '../driver.ts';
import { type ContainerConfig, containerName } from './container-spec.ts';

/** A `podman` task's `config`, in the `docker` driver's words. Most keys mean the same to both. */
export function configOfPodmanTask(launch: Launch): ContainerConfig {
  const config = decodePodmanConfig(launch.config);
  const { auth, logging, arch, os, variant } = config;
  return {
    ...decodeDockerConfig({ image: config.image }),
    ...config,
    ...imageOf(config),
    auth: auth && { ...auth, email: '', server_address: '' },
    skipsTlsCheck: auth?.tls_verify === false,
    platform: arch || os ? [os || 'linux', arch, variant].filter(Boolean).join('/') : undefined,
    work_dir: config.working_dir,
    userns_mode: config.userns,
    network_mode: config.network_mode.replace(
      /^task:(.*)/s,
      (_, taskName: string) => `container:${containerName({ taskName, allocationId: launch.allocation.ID })}`,
    ),
    logging:
      logging && !['', 'nomad'].includes(logging.driver)
        ? { type: logging.driver, driver: '', config: logging.options }
        : null,
    devices: config.devices.map(deviceOf),
    security_opt: [
      ...config.security_opt,
      ...config.selinux_opts.map((option) => `label=${option}`),
      ...(config.apparmor_profile ? [`apparmor=${config.apparmor_profile}`] : []),
    ],
    hostSettings: {
      Tmpfs: Object.fromEntries(config.tmpfs.map((entry) => entry.split(/:(.*)/s)).map(([at, how = '']) => [at, how])),
      ...(config.memory_reservation !== 0 && { MemoryReservation: config.memory_reservation }),
      ...(config.memory_swap !== 0 && { MemorySwap: config.memory_swap }),
      ...(config.memory_swappiness !== 0 && { MemorySwappiness: config.memory_swappiness }),
    },
  };
}

function imageOf({ image }: PodmanConfig): Pick<ContainerConfig, 'image' | 'load'> {
  const [, archive] = /^(?:oci|docker)-archive:(.+)/s.exec(image) ?? [];
  if (!archive) return { image: image.replace(/^docker:\/\//, ''), load: '' };
  // Its path starts from the folder of the task, and that of `load` from `local`.
  return { image: '', load: isAbsolute(archive) ? archive : join('..', archive) };
}

function deviceOf(device: string): ContainerConfig['devices'][number] {
  const [, host_path, container_path = '', cgroup_permissions = ''] =
    /^([^:]+)(?::(\/[^:]*))?(?::([rwm]+))?$/.exec(device) ?? [];
  if (host_path) return { host_path, container_path, cgroup_permissions };
  throw new StartFailure('validation', `device "${device}" is not of the form HOST[:CONTAINER][:PERMISSIONS]`);
}
