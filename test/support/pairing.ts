import { inject, test } from 'vitest';

type Maker = 'nomadish' | 'nomad';

/** Whose CLI drives whose agent in `useCluster`. Only the projects of `npm run test:interop` bring in Nomad's. */
export const pairing: { cli: Maker; agent: Maker } = { cli: 'nomadish', agent: 'nomadish', ...inject('pairing') };

/** For a test of what only our agent does, or of its home. */
export const ourAgentTest = test.runIf(pairing.agent === 'nomadish');
