import chalk from 'chalk';
import { renderToString } from 'ink';
import type { ComponentType } from 'react';
import { fitted } from '../cells.ts';
import type { Frame } from '../frame.ts';
import { memoized } from '../memoized.ts';
import { Dialog, HintBar } from './components.tsx';

// Ink lays out the dialogs and the hints. The lines that change at every key go past it, since it takes each apart cell
// by cell.

/** A component as lines, rendered again only when its properties change. */
function linesOf<Props extends { readonly width: number }>(Component: ComponentType<Props>) {
  let last: { readonly key: string; readonly lines: readonly string[] } | undefined;
  return (props: Props): readonly string[] => {
    const key = JSON.stringify([props, chalk.level]);
    if (key !== last?.key)
      last = { key, lines: renderToString(<Component {...props} />, { columns: props.width }).split('\n') };
    return last.lines;
  };
}

const [dialogLines, hintLines] = [linesOf(Dialog), linesOf(HintBar)];

/** One for each row of the screen, since most are the same from frame to frame. */
const fitters: (typeof fitted)[] = [];

/** The lines of the screen, none wider than it. */
export function rendered({ size: { columns: width }, header, body, dialog, footer, hints }: Frame): string[] {
  let row = 0;
  const fit = (line: string): string => {
    const fitter = fitters[row] ?? memoized(fitted);
    fitters[row++] = fitter;
    return fitter(line, width);
  };
  return [
    ...[...header, ...body].map(fit),
    ...(dialog ? dialogLines({ ...dialog, width }) : []),
    ...footer.map(fit),
    ...(hints ? hintLines({ ...hints, width }) : []),
  ];
}
