import { Box, Spacer, Text, Transform } from 'ink';
import type { ReactElement } from 'react';
import { widthOf } from '../../render/text/layout.ts';
import { fitted } from '../cells.ts';
import { DIALOG_EDGE, type DialogText, type Hints } from '../frame.ts';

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
      <Box flexGrow={1} flexBasis={0} flexDirection="column" height={rows} overflow="hidden">
        <Spacer />
        <Box flexShrink={0} flexWrap="wrap" columnGap={2}>
          {keys.map((hint) => hint !== help && <Hint key={hint.typed} {...hint} />)}
        </Box>
      </Box>
      {help && <Hint {...help} />}
    </Box>
  );
}
