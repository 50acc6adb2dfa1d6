import chalk from 'chalk';
import { Listr, type ListrTask } from 'listr2';
import { indent, widthOf } from '../render/layout.ts';
import type { Stage } from '../render/progress.ts';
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
    title: stages[at]?.title,
    task: (_, task) =>
      new Promise<void>((resolve, reject) => {
        const redraw = (): void => {
          const stage = stages[at] as Stage;
          const title = stage.state === 'upcoming' ? chalk.dim(stage.title) : stage.title;
          task.title = `${title}\n${indent(rowsThatFit(stage))}`.trimEnd();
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

function rowsThatFit({ rows }: Stage): string {
  const lines = rows.flatMap(({ text }) => text.split('\n'));
  const width = Math.max((process.stdout.columns || 80) - MARGIN, 1);
  let room = (process.stdout.rows || 24) - SPARE_LINES;
  const shown = lines.filter((line) => {
    room -= Math.ceil(widthOf(line) / width) || 1;
    return room >= 0;
  });
  const hidden = lines.length - shown.length;
  return [...shown, ...(hidden > 0 ? [chalk.dim(`... and ${hidden} more`)] : [])].join('\n');
}
