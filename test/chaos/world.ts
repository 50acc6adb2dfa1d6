import { appendFileSync, chmodSync, cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Api } from '../../src/client/api/api.ts';
import { socketEndpoint } from '../../src/client/api/endpoint.ts';
import { currentHome } from '../../src/client/local/home.ts';
import { IMAGE } from '../support/docker-engine.ts';
import { makeFolder } from '../support/temporary-folder.ts';
import { Agent } from './agent.ts';
import { Disk } from './disk.ts';
import { MachineEngine } from './engine.ts';
import { allocationOf } from './invariants.ts';
import { type Mark, runsIn } from './ledger.ts';
import { Machine } from './machine.ts';
import { Operator } from './operator.ts';
import type { Fault } from './schedule.ts';
import { EVIDENCE_VOLUME } from './workloads.ts';

/** All that a run stands on, and the faults that can befall it. */
export class World {
  readonly folder = makeFolder();
  readonly machine = new Machine(this.folder);
  readonly engine = new MachineEngine(this.machine);
  readonly disk = new Disk(join(this.folder, 'disk'));
  readonly #home = currentHome(join(this.disk.folder, 'home'));
  readonly #evidence = join(this.folder, 'evidence');
  readonly #ledgerFile = join(this.#evidence, 'ledger');
  readonly api = new Api(socketEndpoint(this.#home));
  readonly operator = new Operator(this.api, { image: IMAGE, ledgerFile: this.#ledgerFile });
  agent: Agent;
  /** The engine takes seconds to come back, and agents come and go meanwhile. */
  #engineBack: Promise<unknown> = Promise.resolve();

  async create() {
    for (const folder of [this.#evidence, this.#home.folder]) mkdirSync(folder);
    writeFileSync(this.#ledgerFile, '');
    // A sandboxed task runs as nobody.
    chmodSync(this.folder, 0o755);
    chmodSync(this.#ledgerFile, 0o666);
    // Logs are evidence, so a full disk must not have them collected before they are read.
    const config = `client {
      gc_disk_usage_threshold = 100
      host_volume "${EVIDENCE_VOLUME}" { path = "${this.#evidence}" }
    }`;
    writeFileSync(this.#home.configFile, config);
    await this.machine.boot();
    await this.engine.create();
    const env = { NOMADISH_HOME: this.#home.folder, DOCKER_HOST: this.engine.host, HOME: this.folder };
    this.agent = new Agent(this.machine, this.folder, env);
  }

  runs() {
    return runsIn(readFileSync(this.#ledgerFile, 'utf8'));
  }

  inflict(fault: Fault) {
    switch (fault.kind) {
      case 'set clock':
        return this.agent.setClock(fault.offsetSeconds);
      case 'fill disk':
        this.#mark('disk-full');
        return this.disk.fill();
      case 'free disk':
        this.disk.free();
        return this.#mark('disk-free');
      case 'restart engine':
        return this.#withEngineDown(() => this.engine.stop().then(() => this.engine.start()));
    }
  }

  /** The agent may well be up before the engine is. */
  async reboot() {
    await this.#engineBack;
    const ours = this.machine.processes().filter((each) => allocationOf(each) || each.command.endsWith(' agent'));
    await this.machine.cutPower();
    this.#mark('power-off');
    await this.machine.boot(ours.map(({ pid }) => pid));
    this.#withEngineDown(() => this.engine.startAfterBoot());
  }

  /** The clock stays as it was set. */
  async heal() {
    this.inflict({ kind: 'free disk' });
    await this.#engineBack;
  }

  /** Leaves the folder, with a copy of the home. */
  async end() {
    await this.heal().catch(() => {});
    if (this.agent?.isRunning) await this.agent.kill();
    cpSync(this.#home.folder, join(this.folder, 'home'), {
      recursive: true,
      filter: (path) => !path.endsWith('.sock'),
    });
    try {
      await this.engine.destroy();
    } finally {
      await this.machine.cutPower();
      this.disk.unmount();
    }
  }

  #withEngineDown(bringBack: () => Promise<void>) {
    this.#engineBack = this.#engineBack.then(async () => {
      this.#mark('engine-down');
      await bringBack();
      this.#mark('engine-up');
    });
    // Whoever next needs the engine is told.
    this.#engineBack.catch(() => {});
  }

  #mark(mark: Mark) {
    appendFileSync(this.#ledgerFile, `${mark}\n`);
  }
}
