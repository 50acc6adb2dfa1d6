import { setTimeout as sleep } from 'node:timers/promises';
import type { Life, Step } from './schedule.ts';
import { settle, Violation } from './settle.ts';
import { SERVICES } from './workloads.ts';
import type { World } from './world.ts';

const FAULTS = ['fill disk', 'free disk', 'restart engine', 'set clock'];

/** Plays a schedule in a world. Throws at the first violation. */
export class Player {
  readonly tally = { kills: 0, reboots: 0, refusedStarts: 0 };
  readonly #world: World;
  readonly #tell: (line: string) => void;
  #startMs = 0;

  constructor(world: World, tell: (line: string) => void) {
    this.#world = world;
    this.#tell = tell;
  }

  async play(lives: Life[]) {
    const { operator } = this.#world;
    await this.#startAgent();
    await operator.setUp();
    for (const life of lives) {
      this.#tell(JSON.stringify(life));
      await this.#live(life);
    }
    for (const job of await this.#world.api.get('/v1/jobs'))
      if (SERVICES.some(({ name }) => name === job.ID)) await operator.send({ kind: 'stop', job: job.ID });
    await this.#settle();
  }

  async #live(life: Life) {
    const { agent } = this.#world;
    if (life.end === 'kill while starting') {
      if (agent.isRunning) await agent.kill();
      agent.start();
      await sleep(life.share * this.#startMs);
      return this.#kill();
    }
    // With no agent the faults go on, and the requests fail.
    if (!agent.isRunning) await this.#startAgent();
    const answers = [];
    for (const step of life.steps) {
      await sleep(step.afterMs);
      answers.push(this.#take(step));
    }
    await sleep(life.afterMs);
    if (life.end !== 'settle') await (life.end === 'kill' ? this.#kill() : this.#reboot());
    await Promise.all(answers);
    if (life.end === 'settle') await this.#settle();
  }

  async #take(step: Step) {
    if (FAULTS.includes(step.kind)) return this.#world.inflict(step);
    await this.#world.operator.send(step).catch((error) => this.#tell(`  ${step.kind}: ${error.message}`));
  }

  async #startAgent() {
    const { agent } = this.#world;
    const startedAt = performance.now();
    agent.start();
    if (await agent.becomesReady()) this.#startMs = performance.now() - startedAt;
    else this.tally.refusedStarts++;
    this.#assertNoCrash(agent.isRunning);
  }

  async #kill() {
    const wasKilled = await this.#world.agent.kill();
    this.#assertNoCrash(wasKilled);
    if (wasKilled) this.tally.kills++;
  }

  async #reboot() {
    this.#assertNoCrash(this.#world.agent.isRunning);
    await this.#world.reboot();
    await this.#world.agent.kill();
    this.tally.reboots++;
  }

  async #settle() {
    const { agent } = this.#world;
    this.#assertNoCrash(agent.isRunning);
    this.#world.inflict({ kind: 'free disk' });
    if (!agent.isRunning) await this.#startAgent();
    await settle(this.#world);
    this.#assertNoCrash(agent.isRunning);
    console.log(`Settled after ${this.tally.kills} kills`);
  }

  /** An agent may decline to start on a full disk, if it says so. Only a bug shows a stack trace. */
  #assertNoCrash(isAlive: boolean) {
    const { said, hasBeenReady } = this.#world.agent;
    const hasDeclined = !hasBeenReady && said.includes('cannot start: the disk is full');
    if (/^\s+at .*:\d+/m.test(said)) throw new Violation('The agent met a bug', [said]);
    if (!isAlive && !hasDeclined) throw new Violation('The agent ended by itself', [said]);
  }
}
