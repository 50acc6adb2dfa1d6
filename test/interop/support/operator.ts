import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type CliOptions, runCli } from '../../support/cli.ts';
import type { NomadCluster } from './nomad-cluster.ts';

const manifest = JSON.parse(readFileSync(new URL('../../../oclif.manifest.json', import.meta.url), 'utf8'));

/** Every command, as it is typed. */
export const COMMANDS = Object.keys(manifest.commands).map((id) => id.replaceAll(':', ' '));

/** Someone who types our commands at a Nomad cluster. */
export class Operator {
  /** The commands that were run. */
  readonly ran = new Set<string>();
  #nomad: NomadCluster;
  #env: Record<string, string>;

  constructor(nomad: NomadCluster, env: Record<string, string>) {
    this.#nomad = nomad;
    this.#env = env;
  }

  get options(): CliOptions {
    const { folder, env } = this.#nomad;
    return { cwd: folder, env: { ...env, NOMADISH_HOME: join(folder, 'home'), ...this.#env } };
  }

  /** Writes a file where the commands run. */
  file = (name: string, text: string) => writeFileSync(join(this.#nomad.folder, name), text);

  /** Runs a line, whose words are parted by spaces, and checks all that it prints. Gives its standard output. */
  async sees(line: string, expected: RegExp | string, { code = 0, ...more }: CliOptions & { code?: number } = {}) {
    const { options } = this;
    const result = await runCli(line.split(' '), { ...options, ...more, env: { ...options.env, ...more.env } });
    this.ran.add(COMMANDS.findLast((command) => `${line} `.startsWith(`${command} `)));
    expect.soft(result.code, `nomadish ${line}\n${result.text}`).toBe(code);
    expect.soft(result.text, `nomadish ${line}`).toMatch(expected);
    expect.soft(result.text, `nomadish ${line}`).not.toMatch(/\bundefined\b|\bNaN\b|\[object |Invalid Date/);
    return result.stdout;
  }
}
