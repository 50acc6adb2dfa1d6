import chalk from 'chalk';
import { cleanup, render } from 'ink-testing-library';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { plain } from '../../../src/dashboard/cells.ts';
import { Dialog, HintBar } from '../../../src/dashboard/terminal/components.tsx';

afterEach(cleanup);

const linesOf = (element) => plain(render(element).lastFrame()).split('\n');

test('hints flow over their rows, none is cut in two, and that for the help always shows', () => {
  const keys = ['l logs', 'd describe', '? help', 'r restart', 'x scale', 'v revert'].map((hint) => {
    const [typed, label] = hint.split(' ');
    return { typed, label };
  });
  expect(linesOf(<HintBar keys={keys} rows={1} width={30} />)).toEqual(['l logs  d describe      ? help']);
  expect(linesOf(<HintBar keys={keys} rows={2} width={30} />)).toEqual([
    'l logs  d describe',
    'r restart  x scale      ? help',
  ]);
  expect(linesOf(<HintBar keys={keys.slice(0, 3)} rows={2} width={30} />)).toEqual([
    '',
    'l logs  d describe      ? help',
  ]);
});

test('a dialog keeps its border around empty, wide, long and hostile lines', () => {
  expect(linesOf(<Dialog lines={['Stop 数据?', '', 'a line that is too long', '\x1b[2Jgone']} width={18} />)).toEqual([
    '╭────────────────╮',
    '│ Stop 数据?     │',
    '│                │',
    '│ a line that i… │',
    expect.stringMatching(/^│ .*\[2Jgone +│$/),
    '╰────────────────╯',
  ]);
});

test('every colour is kept but yellow, which a light terminal would swallow: that is shown in magenta', () => {
  const { level } = chalk;
  onTestFinished(() => void Object.assign(chalk, { level }));
  chalk.level = 1;
  const frame = render(<Dialog lines={[chalk.yellow('pending'), chalk.yellowBright('+/-')]} width={20} />).lastFrame();
  expect(frame).toContain(chalk.magenta('pending'));
  expect(frame).toContain(chalk.magenta('+/-'));
  for (const colour of ['red', 'green', 'blue', 'magenta', 'cyan'])
    expect(render(<Dialog lines={[chalk[colour]('word')]} width={20} />).lastFrame()).toContain(chalk[colour]('word'));
});
