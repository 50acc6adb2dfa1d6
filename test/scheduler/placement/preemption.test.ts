import { elapse, letAllPreempt, run, stop, tell, together } from '../story.ts';

const job = (id: string, Priority: number, memoryMb: number, more = {}) =>
  run(id, { memoryMb, job: { Priority }, update: { MaxParallel: 0 }, ...more });
const nodes = { a: { memoryMb: 1000 } };
const system = { type: 'system' };

tell([
  {
    name: 'by default only system jobs evict, and the victim comes back when there is room',
    nodes,
    given: [job('low', 20, 900)],
    steps: [
      [job('web', 90, 500), 'blocked 1 of web: memory'],
      [stop('web')],
      [job('agent', 30, 500, system), 'evict low[0] v0', 'place agent[0] v0 on a', 'blocked 1 of low: memory'],
      [together(stop('agent'), (world) => world.settle(), elapse(0)), 'stop agent[0] v0', 'place low[0] v0 on a'],
    ],
  },
  {
    name: 'a gap of nine is too small',
    nodes,
    given: [job('low', 21, 900)],
    steps: [[job('agent', 30, 500, system), 'blocked 1 of agent: memory']],
  },
  {
    name: 'nobody is evicted if that would not make room',
    nodes,
    given: [job('low', 10, 300), job('peer', 50, 600)],
    steps: [[job('agent', 50, 500, system), 'blocked 1 of agent: memory']],
  },
  {
    name: 'one of the lowest priority is spared if its going would not help',
    nodes,
    given: [job('tiny', 10, 100), job('big', 20, 500), job('dear', 30, 400)],
    steps: [[job('agent', 50, 450, system), 'evict big[0] v0', 'place agent[0] v0 on a', 'blocked 1 of big: memory']],
  },
  {
    name: 'a static port is taken from its holder alone',
    nodes,
    given: [job('idle', 10, 100), job('old', 20, 100, { ports: { http: 80 } })],
    steps: [
      [
        job('agent', 50, 100, { ...system, ports: { http: 80 } }),
        'evict old[0] v0',
        'place agent[0] v0 on a',
        'blocked 1 of old: network: reserved port collision http=80',
      ],
    ],
  },
  {
    name: 'a node with room comes first, and then the one whose victims matter least',
    nodes: { a: nodes.a, b: nodes.a, c: nodes.a },
    given: [letAllPreempt, job('mid', 30, 900), job('low', 10, 900)],
    steps: [
      [
        job('web', 50, 900, { count: 2 }),
        'evict low[0] v0',
        'place web[0] v0 on c',
        'place web[1] v0 on b',
        'blocked 1 of low: memory',
      ],
    ],
  },
  {
    name: 'room that is about to come is waited for',
    nodes,
    given: [job('low', 10, 500), job('old', 50, 500)],
    steps: [
      [stop('old'), 'stop old[0] v0'],
      [job('agent', 50, 500, system), 'blocked 1 of agent: memory'],
      [elapse(0), 'place agent[0] v0 on a'],
    ],
  },
]);
