import { ACTIONS } from './actions.ts';
import { recover } from './recovery.ts';
import { NODES } from './workloads.ts';
import { type Violation, World } from './world.ts';

const STEPS = 28;
/** Claims take writes of their own, and such a seed should take no longer than another. */
const STEPS_WITH_STORAGE = 20;
/** Little can go wrong in an empty cluster. */
const OPENING = ['submit', 'submit', 'wait'];

export interface Outcome {
  readonly seed: number;
  readonly violation: Violation | undefined;
  /** The steps, each with what came of it, up to the violation if there is one. */
  readonly transcript: readonly string[];
}

/** Plays one history, which follows from the seed alone. */
export async function simulate(seed: number): Promise<Outcome> {
  const world = new World(seed);
  try {
    for (const [name, options] of Object.entries(NODES)) await world.rig.addNode(name, options);
    await world.storage?.install();
    const urn = urnOf(world);
    for (let step = 0; step < (world.storage ? STEPS_WITH_STORAGE : STEPS) && !world.violation; step++)
      await takeStep(world, step < OPENING.length ? [OPENING[step]] : urn);
    if (!world.violation) await recover(world);
  } catch (error) {
    world.violate('nothing throws', error.stack);
  } finally {
    world.rig.close();
  }
  return { seed, violation: world.violation, transcript: world.transcript };
}

/** Each seed goes without some of the actions, so that the others meet more often than they would among all. */
const urnOf = ({ dice, storage }: World) =>
  Object.entries(ACTIONS)
    .filter(([, { needsStorage }]) => storage || !needsStorage)
    .filter(([name]) => name === 'wait' || name === 'submit' || !dice.oneIn(4))
    .flatMap(([name, { weight }]) => Array(weight).fill(name));

async function takeStep(world: World, urn: readonly string[]) {
  let name;
  let details;
  while (!details) {
    name = world.dice.pick(urn);
    details = ACTIONS[name].draw(world);
  }
  world.note(`${name} ${details.map((each) => JSON.stringify(each).replaceAll('"', '')).join(' ')}`);
  await ACTIONS[name].perform(world, ...details);
  const isOvertaken = world.dice.oneIn(3);
  if (!isOvertaken) await world.checkAtRest();
}

export const headline = ({ seed, violation }: Outcome) =>
  `Seed ${seed} ${violation ? `breaks "${violation.invariant}": ${violation.detail}` : 'breaks nothing'}`;

export const describeOutcome = (outcome: Outcome) =>
  [...outcome.transcript, headline(outcome), `Replay it with: SIMULATION_SEED=${outcome.seed} npm run simulate`].join(
    '\n',
  );
