import { messageOf, UserError } from '../../../base/errors.ts';
import { type Nanos, SECOND } from '../../../base/time.ts';
import type {
  ExecRequest,
  ExecSession,
  HealthNews,
  Launch,
  OwnAddress,
  Run,
  RunningTask,
  TaskExit,
  UsageSample,
} from '../driver.ts';
import type { Container } from './container.ts';
import { execInContainer } from './container-exec.ts';
import { watchContainerHealth } from './container-health.ts';
import { ownAddressOf } from './container-network.ts';
import { ContainerOutput, type ContainerTools, type EngineLog } from './container-output.ts';
import { type ContainerStats, sampleOf } from './container-stats.ts';

const STATS_TIMEOUT: Nanos = 5 * SECOND;

/** A container that has been started. The engine keeps its exit code and its output until it is removed. */
export class ContainerTask implements RunningTask {
  readonly exited: Promise<TaskExit | undefined>;
  readonly #run: Run;
  readonly #container: Container;
  readonly #tools: ContainerTools;
  readonly #output: ContainerOutput;
  /** Aborts when the container has stopped, or is released. */
  readonly #over = new AbortController();
  readonly #following: Promise<void>;
  #catchingUp: Promise<void> | undefined;

  constructor(run: Run, container: Container, tools: ContainerTools, engineLog: EngineLog) {
    this.#run = run;
    this.#container = container;
    this.#tools = tools;
    this.#output = new ContainerOutput(run, container, tools, engineLog);
    this.exited = this.#waitForExit().finally(() => this.#over.abort());
    // Its owner may be released before it has begun to wait.
    this.exited.catch(() => {});
    this.#following = this.#output.follow(this.#over.signal);
  }

  async hasExited(): Promise<boolean> {
    return !(await this.#container.inspect())?.State.Running;
  }

  signal(name: NodeJS.Signals, abandoned?: AbortSignal): Promise<void> {
    return this.#container.signal(name, abandoned);
  }

  exec(_: Launch, request: ExecRequest): Promise<ExecSession> {
    return execInContainer(
      { ...this.#tools, containerPath: this.#container.path, released: this.#run.released },
      request,
    );
  }

  async ownAddress(): Promise<OwnAddress | undefined> {
    const found = await this.#container.inspect();
    return found && ownAddressOf(found);
  }

  watchHealth(tell: (news: HealthNews) => void): Promise<void> {
    return new Promise((hasLooked) => {
      const pass = (news: HealthNews): void => {
        tell(news);
        hasLooked();
      };
      // It fails only when the agent lets go of the container, which `exited` tells of.
      watchContainerHealth(this.#container, this.#tools, pass, this.#over.signal).then(hasLooked, () => hasLooked());
    });
  }

  async sample(): Promise<UsageSample | undefined> {
    const options = {
      query: { stream: 'false', 'one-shot': 'true' },
      signal: this.#over.signal,
      timeout: STATS_TIMEOUT,
    };
    try {
      const stats = await this.#tools.engine.call<ContainerStats | undefined>(
        'GET',
        `${this.#container.path}/stats`,
        options,
      );
      return stats && sampleOf(stats);
    } catch (error) {
      if (this.#over.signal.aborted) return undefined;
      throw new UserError(`Cannot measure task "${this.#run.taskName}".`, {
        code: 'unavailable',
        why: messageOf(error),
      });
    }
  }

  async catchUp(hurry: AbortSignal): Promise<void> {
    if (!this.#over.signal.aborted) await this.signal('SIGKILL');
    this.#catchingUp ??= Promise.all([this.exited, this.#following]).then(() => this.#output.copyRest(hurry));
    return this.#catchingUp;
  }

  async destroy(): Promise<void> {
    await this.catchUp(AbortSignal.abort());
    await this.#container.remove();
  }

  async #waitForExit(): Promise<TaskExit | undefined> {
    for (;;) {
      await this.#container.untilStopped();
      const state = (await this.#container.inspect())?.State;
      if (!state) return undefined;
      if (state.Running) continue;
      const { ExitCode: code, OOMKilled: isOutOfMemory } = state;
      const message = isOutOfMemory ? 'OOM Killed' : `Docker container exited with non-zero exit code: ${code}`;
      return code === 0 ? { code, signal: 0 } : { code, signal: 0, message, isOutOfMemory };
    }
  }
}
