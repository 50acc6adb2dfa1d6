// dist/proxy.cjs: the program of a sidecar's or gateway's task. It loads no library, and HTTP and TLS only if it must.

import { messageOf } from '../../../base/errors.ts';
import { quietLog } from './log.ts';
import { followPlan } from './plan-file.ts';
import { MeshProxy } from './proxy.ts';

function fail(error: unknown): never {
  process.stderr.write(`${messageOf(error)}\n`);
  process.exit(1);
}

function main([planFile, ...extra]: readonly string[]): void {
  if (!planFile || extra.length > 0) fail('Usage: node proxy.cjs PLAN_FILE');
  const log = quietLog(
    (line) => process.stdout.write(line),
    (line) => process.stderr.write(line),
  );
  // Traffic matters more than the log, whose disk may be full.
  for (const output of [process.stdout, process.stderr]) output.on('error', () => {});
  const proxy = new MeshProxy(log);
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, () => proxy.close().then(() => process.exit(0), fail));
  }
  // Envoy lives through these. Node.js would end at the first, and open a debugger's port at the second.
  for (const signal of ['SIGHUP', 'SIGUSR1']) process.on(signal, () => log.info(`ignoring ${signal}`));
  try {
    followPlan(planFile, log, (plan) => proxy.follow(plan).catch(fail));
  } catch (error) {
    fail(error);
  }
}

main(process.argv.slice(2));
