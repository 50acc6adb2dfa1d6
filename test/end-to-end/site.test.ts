import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addToSite, readSite } from '../../src/client/local/site.ts';
import { wouldBeNode } from '../../src/model/nodes/site.ts';
import { shellTask, useCluster } from '../support/cluster.ts';
import { noSandbox } from '../support/sandbox.ts';

const cluster = useCluster();

test('a new node is as it was foreseen, and a job finds its site there after the agent was killed', async () => {
  const ID = '11111111-2222-3333-4444-555555555555';
  const choices = { ID, Name: 'node1', Datacenter: 'east', Attributes: { 'unique.hostname': 'pi' } };
  await addToSite(cluster.api, { Regions: ['eu'], HostNetworks: ['lan'] });
  const { Attributes, Meta, HostNetworks, NodePool } = wouldBeNode(await readSite(cluster.api), choices, 0);
  await addToSite(cluster.api, { Nodes: [choices] });
  expect(await cluster.api.get(`/v1/node/${ID}`)).toMatchObject({
    Meta,
    HostNetworks,
    NodePool,
    Attributes: { ...Attributes, 'unique.network.ip-address': expect.any(String) },
  });

  await cluster.crash();
  const environment = 'env { SITE = "${node.region} ${attr.unique.hostname}" }';
  const job = cluster.file(`job "away" {
    type        = "batch"
    datacenters = ["east"]
    group "g" {
      network {
        port "p" { host_network = "lan" }
      }
      ${shellTask('t', 'echo $NOMAD_REGION $SITE', environment)}
    }
  }`);
  await cluster.ok('job', 'run', '-detach', '-region', 'eu', job);
  await expect.poll(async () => (await cluster.cli('alloc', 'logs', 'away')).stdout).toContain('eu eu pi');
  expect(await cluster.api.get('/v1/regions')).toEqual(['eu', 'global']);
  expect(await cluster.ok('node', 'status', ID)).toContain('Supplied Attributes\nunique.hostname = pi');
  expect((await cluster.cli('node', 'stop', 'node1')).text).toContain('matches 2 nodes');
});

test.skipIf(noSandbox)("a task writes to a CSI volume's folder, which only a delete removes", async () => {
  const additions = { CSIVolumes: [{ Namespace: 'default', ID: 'pg' }] };
  const job = cluster.file(`job "db" {
    type = "batch"
    group "g" {
      volume "v" {
        type            = "csi"
        source          = "pg"
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }
      task "t" {
        driver = "exec"
        config {
          command = "/bin/sh"
          args    = ["-c", "touch /data/row"]
        }
        volume_mount {
          volume      = "v"
          destination = "/data"
        }
      }
    }
  }`);
  expect((await cluster.cli('job', 'explain', job)).text).toContain('CSI volume "pg": wanted it registered');
  await addToSite(cluster.api, additions);
  await cluster.ok('job', 'run', '-detach', job);
  await expect.poll(() => cluster.api.get('/v1/job/db/allocations')).toMatchObject([{ ClientStatus: 'complete' }]);
  const [, folder] = /^Folder += (.*)$/m.exec(await cluster.ok('volume', 'status', 'pg'));
  await cluster.ok('volume', 'deregister', 'pg');
  expect(readdirSync(folder)).toEqual(['row']);
  await addToSite(cluster.api, additions);
  await cluster.ok('volume', 'delete', 'pg');
  expect(existsSync(folder)).toBe(false);
});
