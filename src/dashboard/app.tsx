import { Box, renderToString, Text } from 'ink';
import type { ReactElement } from 'react';
import { forTerminal } from '../render/terminal.ts';
import { cut, padded } from './cells.ts';
import type { Frame } from './frame.ts';
import { memoized } from './memoized.ts';

// Ink lays the screen out, with a slot for each line, and the text is filled in afterwards. Given the text itself, Ink
// takes a frame apart cell by cell at every key, and remembers each line that it has ever measured.

const SLOT = '#';
/** In a dialog, that is up to the padding before the border. */
const SLOT_AND_ITS_ROOM = /#(?: *(?= ))?/g;

interface Shape {
  readonly above: number;
  readonly inDialog: number;
  readonly below: number;
}

const Slots = ({ count }: { readonly count: number }): ReactElement[] =>
  Array.from({ length: count }, (_, at) => <Text key={at}>{SLOT}</Text>);

const Dialog = ({ rows }: { readonly rows: number }): ReactElement => (
  <Box flexDirection="column" borderStyle="round" borderColor="cyan" paddingX={1}>
    <Slots count={rows} />
  </Box>
);

const Layout = ({ above, inDialog, below }: Shape): ReactElement => (
  <Box flexDirection="column" width="100%">
    <Slots count={above} />
    {inDialog > 0 && <Dialog rows={inDialog} />}
    <Slots count={below} />
  </Box>
);

const laidOut = memoized((columns: number, above: number, inDialog: number, below: number) =>
  renderToString(<Layout above={above} inDialog={inDialog} below={below} />, { columns }),
);

/** Whatever a page gives, no control sequence but our own styles gets past this. */
const fitted = (line: string, width: number): string => cut(forTerminal(line).replace(/[\n\t]/g, ' '), width);

/** One for each row of the screen, since most are the same from frame to frame. */
const fitters: (typeof fitted)[] = [];

/** The lines of the screen, none wider than it. */
export function rendered({ size, header, body, dialog = [], footer }: Frame): string[] {
  const texts = [...header, ...body, ...dialog, ...footer];
  const above = header.length + body.length;
  let next = 0;
  const fill = (slot: string): string => {
    const at = next++;
    const isInDialog = at >= above && at < above + dialog.length;
    fitters[at] ??= memoized(fitted);
    const text = fitters[at](texts[at] ?? '', isInDialog ? slot.length : size.columns);
    return isInDialog ? padded(text, slot.length) : text;
  };
  return laidOut(size.columns, above, dialog.length, footer.length).replace(SLOT_AND_ITS_ROOM, fill).split('\n');
}
