import { rmSync, writeFileSync } from 'node:fs';
import { VERSION } from '../base/version.ts';
import type { Home } from '../model/cluster/home.ts';
import type { Succession, Successor, SuccessorNote } from '../model/cluster/local-cluster.ts';
import { writeJson } from '../runtime/files.ts';
import { meetsVersion } from '../scheduler/placement/versions.ts';

/** Tells commands which version serves the home, so that they need not ask. */
export function takeOffice(home: Home): void {
  rmSync(home.successorNote, { force: true });
  try {
    writeFileSync(home.versionNote, VERSION);
  } catch {
    // A full disk is no reason not to start. The file is then empty, and commands ask.
  }
}

/** An agent that a person or a service manager started is theirs to restart. */
export function verdictOn({ Version }: Successor, isInBackground: boolean): Succession['Outcome'] {
  if (!meetsVersion(Version, `> ${VERSION}`, 'semver')) return 'current';
  return isInBackground ? 'leaving' : 'supervised';
}

/** Its environment is part of an agent's configuration: PATH and DOCKER_HOST say which drivers it has. */
export function nameSuccessor(home: Home, { Command }: Successor): void {
  writeJson(home.successorNote, { Command, Environment: process.env } satisfies SuccessorNote);
}
