import { expect, test } from 'vitest';
import { configOfPodmanTask } from '../../../../src/runtime/drivers/docker/podman-config.ts';

const translated = (config: object) =>
  configOfPodmanTask({ config: { image: 'a', ...config }, allocation: { ID: 'id' } });

test.each([
  [{ image: 'oci-archive:local/a.tar' }, { image: '', load: '../local/a.tar' }],
  [{ network_mode: 'task:db' }, { network_mode: 'container:db-id' }],
  [{ arch: 'arm', variant: 'v7' }, { platform: 'linux/arm/v7' }],
  [{ logging: { driver: 'nomad' } }, { logging: null }],
  [
    { logging: { driver: 'journald', options: [{ tag: 'a' }] } },
    { logging: { type: 'journald', config: { tag: 'a' } } },
  ],
  [{ selinux_opts: ['disable'], apparmor_profile: 'p' }, { security_opt: ['label=disable', 'apparmor=p'] }],
  [{ devices: ['/dev/a:rw'] }, { devices: [{ host_path: '/dev/a', container_path: '', cgroup_permissions: 'rw' }] }],
  [
    { memory_swap: '-1', shm_size: '1G' },
    { hostSettings: { MemorySwap: -1 }, shm_size: 2 ** 30 },
  ],
])('%j is %j', (config, expected) => {
  expect(translated(config)).toMatchObject(expected);
});

test.each([
  [{ shm_size: 'big' }, '"shm_size" must be a size such as "100m"'],
  [{ work_dir: '/' }, 'Invalid podman config: "work_dir" is not a known option'],
  [{ devices: ['a:b:c'] }, 'device "a:b:c" is not of the form'],
])('%j is refused', (config, cause) => {
  expect(() => translated(config)).toThrow(cause);
});
