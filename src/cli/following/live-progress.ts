import chalk from 'chalk';
import { Listr, type ListrTask } from 'listr2';
import { sortBy, sumBy } from '../../base/collections.ts';
import type { Row, Stage } from '../../render/rollout/progress.ts';
import { indent, widthOf } from '../../render/text/layout.ts';
import { forTerminal } from '../../render/text/terminal.ts';
import type { ProgressDisplay } from './progress.ts';

/** What has scrolled off the screen cannot be redrawn, so the rows leave this many lines free. */
const SPARE_LINES = 6;
/** How far the rows stand in from the edge. */
const MARGIN = 4;

/** For a terminal: a list with spinners, redrawn in place. */
export function liveDisplay(): ProgressDisplay {
  let stages: readonly Stage[] = [];
  let isClosed = false;
  let finished: Promise<unknown> | undefined;
  const redraws = new Set<() => void>();

  const taskFor = (at: number): ListrTask => ({
    title: forTerminal(stages[at]?.title ?? ''),
    task: (_, task) =>
      new Promise<void>((resolve, reject) => {
        const redraw = (): void => {
          const stage = stages[at] as Stage;
          const title = stage.state === 'upcoming' ? chalk.dim(stage.title) : stage.title;
          const text = forTerminal(`${title}\n${indent(rowsThatFit(stage, process.stdout))}`.trimEnd());
          // Setting a title draws the list, which is a second copy if it has ended.
          if (task.title !== text) task.title = text;
          if (stage.state === 'done') resolve();
          else if (stage.state === 'failed') reject(new Error(stage.title));
          else if (isClosed) resolve(task.skip());
        };
        redraws.add(redraw);
        redraw();
      }),
  });

  return {
    show(latest) {
      stages = latest;
      finished ??= new Listr(
        stages.map((_, at) => taskFor(at)),
        {
          concurrent: true,
          exitOnError: false,
          registerSignalListeners: false,
          rendererOptions: {
            collapseErrors: false,
            showErrorMessage: false,
            showSkipMessage: false,
          },
        },
      ).run();
      for (const redraw of redraws) redraw();
    },

    async close() {
      isClosed = true;
      for (const redraw of redraws) redraw();
      await finished;
    },
  };
}

/** All the rows, or else those that there is room for and a count of the rest. */
export function rowsThatFit({ rows }: Stage, screen: { readonly columns: number; readonly rows: number }): string {
  const width = Math.max((screen.columns || 80) - MARGIN, 1);
  const heightOf = (line: string): number => Math.ceil(widthOf(line) / width) || 1;
  const linesOf = (some: readonly Row[]): string[] => some.flatMap(({ text }) => text.split('\n'));
  let room = (screen.rows || 24) - SPARE_LINES;
  const lines = linesOf(rows);
  if (sumBy(lines, heightOf) <= room) return lines.join('\n');
  const shown = linesOf(sortBy(rows, ({ isSettled }) => (isSettled ? 1 : 0))).filter((line) => {
    room -= heightOf(line);
    return room >= 0;
  });
  return [...shown, chalk.dim(`... and ${lines.length - shown.length} more`)].join('\n');
}
