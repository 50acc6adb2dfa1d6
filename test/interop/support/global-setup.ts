import { findNomad } from './nomad-program.ts';

/** Without Nomad the run fails once, before any test. */
export function setup() {
  findNomad();
}
