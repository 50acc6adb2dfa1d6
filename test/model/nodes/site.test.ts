import { expect, test } from 'vitest';
import { obstacleToSupplying } from '../../../src/model/nodes/node-attributes.ts';
import { csiFolderOf } from '../../../src/model/nodes/site.ts';
import { nodeCheck, nodeJson } from '../../../src/model/services/consul-shapes.ts';
import { buildNode } from '../../support/nodes.ts';

const words = (text: string) => text.split(/\s+/);

test('an attribute can be supplied if it names the site, and not if it describes the machine', () => {
  const names = words(`unique.hostname unique.consul.name consul.datacenter platform.aws.placement.availability-zone
    unique.platform.aws.instance-id rack osd.role`);
  const facts = words(`kernel.name os.name cpu.arch arch memory.totalbytes unique.storage.bytesfree driver.qemu
    plugins.cni.version.bridge nomad.version consul.version vault.version nomadish.supplied postgres.version
    unique.network.ip-address unique.platform.aws.public-ipv4 a,b`);
  expect([...names, ...facts, ''].filter((name) => !obstacleToSupplying(name))).toEqual(names);
});

test('the catalog knows a node by the Consul names that it was supplied', () => {
  const node = buildNode('a', { Attributes: { 'unique.consul.name': 'pi', 'consul.datacenter': 'home' } });
  expect([nodeJson(node), nodeCheck(node)]).toMatchObject([{ Node: 'pi', Datacenter: 'home' }, { Node: 'pi' }]);
});

test('every name gets a folder of its own, in its place and fit for a mount, even where case is ignored', () => {
  const long = 'x'.repeat(400);
  const names = ['data', 'Data', 'data[0]', 'data_0_', '.', '..', '../up', 'a/b', 'a:b', 'a,b', 'é', long, `${long}y`];
  const folders = names.map((ID) => csiFolderOf('/volumes', { Namespace: 'prod', ID }));
  expect(new Set(folders.map((folder) => folder.toLowerCase())).size).toBe(names.length);
  for (const folder of folders) expect(folder).toMatch(/^\/volumes\/csi\/prod\/[\w+-]{1,100}$/);
});
