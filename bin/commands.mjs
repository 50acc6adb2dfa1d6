// What oclif makes its manifest from.
import { load } from '../dist/launch.cjs';

export const commands = await load([]).allCommands();
