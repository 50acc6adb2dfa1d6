// `npm run test:chaos -- [KILLS [SEED]]`. A seed gives the same schedule again, though not the same races.

import { randomInt } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeFolder } from '../support/temporary-folder.ts';
import { Player } from './play.ts';
import { scheduleOf } from './schedule.ts';
import { Violation } from './settle.ts';
import { World } from './world.ts';

const SHORT_FORM_KILLS = 20;

const [kills = SHORT_FORM_KILLS, seed = randomInt(1e6)] = process.argv.slice(2).map(Number);
if (!Number.isInteger(kills) || kills < 1 || !Number.isInteger(seed)) {
  console.error('Give whole numbers: npm run test:chaos -- [KILLS [SEED]]');
  process.exit(2);
}
console.log(`Seed ${seed}. To play it again: npm run test:chaos -- ${kills} ${seed}`);

const world = new World();
const player = new Player(world, (line) => appendFileSync(join(world.folder, 'story'), `${line}\n`));
try {
  await world.create();
  await player.play(scheduleOf(String(seed), kills));
  const { kills: killed, reboots, refusedStarts } = player.tally;
  console.log(
    `Clean. Kills: ${killed}, reboots: ${reboots}, starts declined on a full disk: ${refusedStarts},`,
    `writes acknowledged: ${world.operator.acknowledged}, tasks started: ${world.runs().length}`,
  );
} catch (error) {
  console.error(error instanceof Violation ? error.message : error);
  console.error(`Seed ${seed} failed after ${player.tally.kills} kills. The evidence is in ${world.folder}`);
  process.exitCode = 1;
} finally {
  await world.end();
}
if (!process.exitCode) removeFolder(world.folder);
