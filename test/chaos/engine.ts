import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run, TestEngine } from '../support/docker-engine.ts';
import { until } from '../support/until.ts';
import type { Machine } from './machine.ts';

/** The tests' engine, on a machine that can be rebooted. */
export class MachineEngine extends TestEngine {
  readonly #machine: Machine;

  constructor(machine: Machine) {
    super();
    this.#machine = machine;
  }

  override start() {
    this.under = this.#machine.under;
    return super.start();
  }

  override async stop() {
    const pid = readFileSync(join(this.folder, 'pid'), 'utf8');
    await run(...this.under, 'busybox', 'kill', pid);
    await until('the engine to stop', () => !this.#machine.processes().some((each) => each.pid === Number(pid)));
  }

  /** What a real engine keeps in /run does not outlast a boot. */
  startAfterBoot() {
    for (const name of ['pid', 'exec']) rmSync(join(this.folder, name), { recursive: true, force: true });
    return this.start();
  }
}
