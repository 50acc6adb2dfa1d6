// What a seed does. It is worked out beforehand, so nothing that happens in a run can change it.

import { type Dice, seededDice } from '../simulation/dice.ts';
import { SERVICES } from './workloads.ts';

export const NODE_COUNT = 2;
const KILLS_PER_ROUND = 10;
const ROUNDS_PER_REBOOT = 4;
const CLOCK_OFFSETS_SECONDS = [-7200, -600, -20, 0, 20, 600, 7200];

export type Request =
  | { kind: 'submit'; job: string; count: number }
  | { kind: 'stop'; job: string }
  | { kind: 'dispatch'; driver: string }
  | { kind: 'write variable' }
  | { kind: 'drain' | 'undrain'; node: number };

export type Fault =
  { kind: 'fill disk' | 'free disk' | 'restart engine' } | { kind: 'set clock'; offsetSeconds: number };

export type Step = (Request | Fault) & { afterMs: number };

/** One agent, from its start. */
export type Life =
  /** `share` is of the time that the last start took. */
  { end: 'kill while starting'; share: number } | { end: 'kill' | 'reboot' | 'settle'; steps: Step[]; afterMs: number };

/** Rounds of kills. The last agent of each meets faults too, and must then settle with no restart to help it. */
export function scheduleOf(seed: string, kills: number): Life[] {
  const dice = seededDice(seed);
  const opening = SERVICES.map(({ name }): Step => ({ kind: 'submit', job: name, count: 1, afterMs: 0 }));
  const lives: Life[] = [{ end: 'settle', steps: opening, afterMs: 0 }];
  for (let round = 0; round * KILLS_PER_ROUND < kills; round++) {
    const length = Math.min(KILLS_PER_ROUND, kills - round * KILLS_PER_ROUND);
    const played = Array.from({ length }, () => killedLife(dice));
    if (round % ROUNDS_PER_REBOOT === 0) played.splice(dice.below(length + 1), 0, busyLife(dice, 'reboot'));
    played.push(busyLife(dice, 'settle'));
    scatterFaults(dice, played);
    lives.push(...played);
  }
  return lives;
}

const killedLife = (dice: Dice): Life =>
  dice.oneIn(5) ? { end: 'kill while starting', share: (50 + dice.below(50)) / 100 } : busyLife(dice, 'kill');

const busyLife = (dice: Dice, end: 'kill' | 'reboot' | 'settle'): Life => ({
  end,
  steps: Array.from({ length: 2 + dice.below(4) }, () => ({ ...request(dice), afterMs: pause(dice) })),
  afterMs: pause(dice),
});

/** Short ones land inside a write, and long ones inside what follows from it. */
const pause = (dice: Dice) => dice.below(dice.pick([5, 30, 150, 600]));

function request(dice: Dice): Request {
  const job = dice.pick(SERVICES).name;
  const roll = dice.below(20);
  if (roll < 5) return { kind: 'submit', job, count: 1 + dice.below(2) };
  if (roll < 6) return { kind: 'stop', job };
  if (roll < 9) return { kind: 'dispatch', driver: dice.pick(['raw_exec', 'raw_exec', 'raw_exec', 'docker']) };
  if (roll < 12) return { kind: roll < 10 ? 'drain' : 'undrain', node: dice.below(NODE_COUNT) };
  return { kind: 'write variable' };
}

/** Every round has each kind, so that the shortest run has too. */
function scatterFaults(dice: Dice, lives: Life[]) {
  const lists = lives.flatMap((life) => ('steps' in life ? [life.steps] : []));
  const insert = (steps: Step[] | undefined, fault: Fault) =>
    steps?.splice(dice.below(steps.length + 1), 0, { ...fault, afterMs: pause(dice) });
  const filled = dice.below(lists.length);
  insert(lists[filled], { kind: 'fill disk' });
  insert(lists[filled + 1 + dice.below(2)], { kind: 'free disk' });
  insert(dice.pick(lists), { kind: 'restart engine' });
  for (const steps of [dice.pick(lists), lists.at(-1)])
    insert(steps, { kind: 'set clock', offsetSeconds: dice.pick(CLOCK_OFFSETS_SECONDS) });
}
