import { Box, Text, Transform } from 'ink';
import type { ReactElement } from 'react';
import { widthOf } from '../render/layout.ts';
import { cut, fitted, sliced } from './cells.ts';
import { type Crumbs, DIALOG_EDGE, type DialogText, type Hints } from './frame.ts';

interface Sized {
  readonly width: number;
}

/** Text that keeps changing. Ink remembers every text that it measures, so it gets to measure only a blank. */
function Changing({ text, width }: Sized & { readonly text: string }): ReactElement {
  const shown = fitted(text, width);
  return (
    <Box flexShrink={0}>
      <Transform transform={() => shown}>{'_'.repeat(Math.max(1, widthOf(shown)))}</Transform>
    </Box>
  );
}

const Rule = ({ grows = false }: { readonly grows?: boolean }): ReactElement => (
  <Box
    flexGrow={grows ? 1 : 0}
    minWidth={grows ? 1 : 2}
    borderStyle="single"
    borderDimColor
    borderBottom={false}
    borderLeft={false}
    borderRight={false}
  />
);

/** `── jobs › web ───── 1/3 live ──`. A trail that is too long loses its start. */
export function CrumbBar({ trail, status, width }: Crumbs & Sized): ReactElement {
  const right = status && ` ${cut(status, Math.floor(width / 2))} `;
  const excess = widthOf(trail) - (width - widthOf(right) - 7);
  return (
    <Box width={width}>
      <Rule />
      <Changing text={` ${excess > 0 ? `…${sliced(trail, excess + 1, Infinity)}` : trail} `} width={width} />
      <Rule grows />
      {right && <Changing text={right} width={width} />}
      <Rule />
    </Box>
  );
}

export function Dialog({ lines, width }: DialogText & Sized): ReactElement {
  return (
    <Box width={width} flexDirection="column" borderStyle="round" borderColor="cyan" paddingX={1}>
      {lines.map((line, at) => (
        <Changing key={at} text={line} width={width - DIALOG_EDGE.columns} />
      ))}
    </Box>
  );
}

const Hint = ({ typed, label }: Hints['keys'][number]): ReactElement => (
  <Box flexShrink={0}>
    <Text>
      <Text bold color="cyan">
        {typed}
      </Text>{' '}
      {label}
    </Text>
  </Box>
);

/** As many keys as fit in its rows. That for the help keeps its corner, since it leads to the rest. */
export function HintBar({ keys, rows, width }: Hints & Sized): ReactElement {
  const help = keys.find(({ typed }) => typed === '?');
  return (
    <Box width={width} height={rows} columnGap={2} alignItems="flex-end">
      <Box flexGrow={1} flexBasis={0} flexWrap="wrap" columnGap={2} height={rows} overflow="hidden">
        {keys.map((hint) => hint !== help && <Hint key={hint.typed} {...hint} />)}
      </Box>
      {help && <Hint {...help} />}
    </Box>
  );
}
