import { test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { dashboardOn } from '../support/dashboard.ts';
import { KEYS } from '../support/terminal.ts';

const WEB = `job "web" {
  group "app" {
    count = 2
    update { min_healthy_time = "1ms" }
    network {
      port "http" {}
    }
    service {
      name     = "shopfront"
      port     = "http"
      provider = "nomad"
    }
    ${shellTask('server', 'exec sleep 600')}
  }
}`;

const CRASH = `job "crash" {
  type = "batch"
  group "g" {
    restart { attempts = 0 }
    reschedule { attempts = 0 }
    ${shellTask('t', 'echo no config >&2; exit 7')}
  }
}`;

const PICKY = `job "picky" {
  datacenters = ["moon"]
  group "g" {
    ${shellTask('t', 'true')}
  }
}`;

const ELSEWHERE = `job "till" {
  namespace = "shop"
  group "g" {
    ${shellTask('t', 'exec sleep 600')}
  }
}`;

test('a walk through every view', async () => {
  const cluster = coldCluster();
  const terminal = await dashboardOn(cluster);
  const after = (keys, pattern) => {
    terminal.type(keys);
    return terminal.shows(pattern);
  };
  await after(':jobs\r', 'There is no job here yet');
  await cluster.api.put('/v1/namespace', { Name: 'shop' });
  await Promise.all([WEB, CRASH, PICKY, ELSEWHERE].map(cluster.submit));
  await terminal.shows(/crash +batch +failed +0\/1.*Exit Code: 7\n.*picky .*unplaced +0\/1.*\n.*web .*running +2\/2/);

  await after('ge', /explain crash.*\n.*\n.*exited with code 7\.\n +\| no config/);
  await after(KEYS.escape, '› crash');
  await terminal.shows('picky cannot be placed');
  await after('u', /explain picky[\s\S]*1 cannot be placed[\s\S]*moon/);
  await after(KEYS.escape, '› crash');
  await after('G\rj\r', /jobs › web › web\.app\[1].*\n.*TASK.*\n› server +main +running +0/);
  await after('\r', /Started +Task started by client/);
  await after(KEYS.escape, '› server  ');
  await after(KEYS.escape, /^› web\.app\[1]/m);
  await after(KEYS.escape, /^› web /m);
  await after('d', /describe web[\s\S]*Status += running/);

  // The allocation of the other namespace takes room too.
  await after(':nodes\r', /› node1 .*ready +3 +█.*%/);
  await after('\r', /nodes › node1[\s\S]*web\.app\[1]/);
  await after(':svc\r', /› shopfront +web +passing +2\/2/);
  await after('\r', /› web\.app\[0] .*passing .*\n +web\.app\[1]/);
  await after(':dp\r', /picky .*running +░+ 0\/1.*\n.*web .*successful +█+ 2\/2/);
  await after('G\r', /deployments › web v0 .*\/2 live/);
  await after(':evals\r', /› picky .*blocked[\s\S]*job-register +complete/);
  await after('d', /Status += blocked/);
  await after(':events\r', 'TOPIC');
  await cluster.api.delete('/v1/job/picky', { purge: true });
  await terminal.shows(/^(?![\s\S]*cannot be placed \()[\s\S]*Job +picky +purged/);
  await after(':ns\r', /default +yes[\s\S]*shop/);
  await after('G\r', /› till\.g\[0]/);
});
