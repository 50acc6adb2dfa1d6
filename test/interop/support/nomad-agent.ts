import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { descendantsOf, killAll } from './leftovers.ts';
import { type AgentSettings, agentConfig } from './nomad-config.ts';
import { findNomad, nomadEnvironment } from './nomad-program.ts';

/** One `nomad agent` process. */
export class NomadAgent {
  settings: AgentSettings;
  #arguments: string[];
  #logFile: string;
  #process: ChildProcess | undefined;

  constructor(folder: string, settings: AgentSettings, configs: string[]) {
    this.settings = settings;
    this.#logFile = join(folder, `${settings.name}.log`);
    const flags = [agentConfig(settings), ...configs].flatMap((text, index) => {
      const file = join(folder, `${settings.name}-${index}.hcl`);
      writeFileSync(file, text);
      return ['-config', file];
    });
    this.#arguments = ['agent', ...flags, ...(settings.isServer && settings.isClient ? ['-dev'] : [])];
  }

  get isRunning() {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  get log() {
    return readFileSync(this.#logFile, 'utf8');
  }

  async start() {
    const log = openSync(this.#logFile, 'a');
    this.#process = spawn(findNomad(), this.#arguments, { env: nomadEnvironment(), stdio: ['ignore', log, log] });
    closeSync(log);
    await once(this.#process, 'spawn');
  }

  /** Ends the agent and its tasks at once, as if its machine had lost power. `start` brings it back. */
  async kill() {
    if (!this.isRunning) return;
    const exit = once(this.#process, 'exit');
    // Stopped first, so that it starts nothing after the count.
    this.#process.kill('SIGSTOP');
    killAll([...descendantsOf(this.#process.pid), this.#process.pid]);
    await exit;
  }
}
