import { Box, Text } from 'ink';
import { memo, type ReactElement } from 'react';
import { forTerminal } from '../render/terminal.ts';
import { cut } from './cells.ts';
import { DIALOG_EDGE, type Frame } from './frame.ts';

const Line = memo(({ text, width }: { readonly text: string; readonly width: number }) => (
  <Text wrap="truncate-end">{cut(forTerminal(text).replace(/[\n\t]/g, ' '), width) || ' '}</Text>
));

const Lines = ({ lines, width }: { readonly lines: readonly string[]; readonly width: number }): ReactElement[] =>
  lines.map((text, at) => <Line key={at} text={text} width={width} />);

export function Dashboard({ frame }: { readonly frame: Frame }): ReactElement {
  const { size, header, body, dialog, footer } = frame;
  return (
    <Box flexDirection="column" width={size.columns}>
      <Lines lines={header} width={size.columns} />
      <Lines lines={body} width={size.columns} />
      {dialog && (
        <Box flexDirection="column" borderStyle="round" borderColor="cyan" paddingX={1}>
          <Lines lines={dialog} width={size.columns - DIALOG_EDGE.columns} />
        </Box>
      )}
      <Lines lines={footer} width={size.columns} />
    </Box>
  );
}
