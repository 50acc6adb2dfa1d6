import chalk from 'chalk';
import { expect, onTestFinished, test } from 'vitest';
import { formatJobDiff } from '../../../src/render/diff/diff.ts';

const field = (Type, Name, Old, New, ...Annotations) => ({ Type, Name, Old, New, Annotations });
const object = (Type, Name, Fields = null, Objects = null) => ({ Type, Name, Fields, Objects });
const job = (Type, TaskGroups, Fields = null) => ({ Type, ID: 'web', Fields, Objects: null, TaskGroups });

const newJob = job(
  'Added',
  [
    {
      ...object('Added', 'app', [field('Added', 'Count', '', '2', 'forces create')]),
      Updates: { create: 2, ignore: 0 },
      Tasks: [
        { ...object('Added', 'server', [field('Added', 'Driver', '', 'docker')]), Annotations: ['forces create'] },
      ],
    },
  ],
  [field('Added', 'Type', '', 'service')],
);

test('a new job is only outlined, unless the diff is verbose', async () => {
  expect(await formatJobDiff(newJob, { verbose: false })).toBe(`\
+ Job: "web"
+ Task Group: "app" (2 create)
  + Task: "server" (forces create)`);
  expect(await formatJobDiff(newJob, { verbose: true })).toBe(`\
+ Job: "web"
+ Type: "service"
+ Task Group: "app" (2 create)
  + Count: "2" (forces create)
  + Task: "server" (forces create)
    + Driver: "docker"`);
});

test('markers and values line up within each block', async () => {
  const tags = object('Edited', 'Tags', [
    field('Added', 'Tags', '', 'b'),
    field('Deleted', 'Tags', 'a', ''),
    field('None', 'Tags', 'x', 'x'),
  ]);
  const resources = object('Edited', 'Resources', [
    field('None', 'CPU', '100', '100'),
    field('Edited', 'MemoryMB', '64', '100'),
  ]);
  const edited = job('Edited', [
    {
      ...object(
        'Edited',
        'app',
        [field('Edited', 'Count', '2', '3', 'forces create')],
        [object('Edited', 'Service', [field('None', 'Name', 'web', 'web')], [tags])],
      ),
      Updates: { ignore: 2, create: 1 },
      Tasks: [
        { ...object('Edited', 'server', null, [resources]), Annotations: ['forces create/destroy update'] },
        { ...object('None', 'logs'), Annotations: null },
      ],
    },
    { ...object('Deleted', 'old'), Updates: { destroy: 1 }, Tasks: [object('Deleted', 'gone')] },
  ]);
  expect(await formatJobDiff(edited, { verbose: true })).toBe(`\
+/- Job: "web"
+/- Task Group: "app" (1 create, 2 ignore)
  +/- Count: "2" => "3" (forces create)
  +/- Service {
        Name: "web"
    +/- Tags {
      + Tags: "b"
      - Tags: "a"
        Tags: "x"
        }
      }
  +/- Task: "server" (forces create/destroy update)
    +/- Resources {
          CPU:      "100"
      +/- MemoryMB: "64" => "100"
        }
      Task: "logs"

  - Task Group: "old" (1 destroy)
    - Task: "gone"`);
});

test('control characters in a job never reach the terminal', async () => {
  const diff = job('Edited', null, [field('Edited', 'Meta[\x1b[2J]', 'a\n', '\x9b2J')]);
  expect(await formatJobDiff(diff, { verbose: false })).toBe('+/- Job: "web"\n+/- Meta[ [2J]: "a\\n" => "\\u009b2J"');
});

test('what is created is green', async () => {
  const { level } = chalk;
  onTestFinished(() => void Object.assign(chalk, { level }));
  chalk.level = 1;
  const text = await formatJobDiff(newJob, { verbose: false });
  for (const part of ['+ ', '2 create', 'forces create']) expect(text).toContain(`\x1b[32m${part}\x1b[39m`);
});
