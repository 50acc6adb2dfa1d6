import { render } from 'ink';
import { Dashboard, type DashboardProps } from './app.tsx';

const ENTER_ALTERNATE_SCREEN = '\x1b[?1049h\x1b[H';
const LEAVE_ALTERNATE_SCREEN = '\x1b[?1049l\x1b[?25h';
const CLEAR = '\x1b[2J\x1b[H';

/** Takes over the terminal until the person quits or `signal` aborts, and then gives it back as it was. */
export async function showOnScreen(props: DashboardProps, signal: AbortSignal): Promise<void> {
  const { stdout } = process;
  const leave = (): void => void stdout.write(LEAVE_ALTERNATE_SCREEN);
  stdout.write(ENTER_ALTERNATE_SCREEN);
  process.once('exit', leave);
  const ink = render(<Dashboard {...props} />, { incrementalRendering: true, patchConsole: false });
  // A resized terminal has moved or rewrapped the lines, so Ink's memory of them is no longer true.
  const startAfresh = (): void => {
    ink.clear();
    stdout.write(CLEAR);
  };
  stdout.prependListener('resize', startAfresh);
  signal.addEventListener('abort', () => ink.unmount());
  try {
    await ink.waitUntilExit();
  } finally {
    stdout.off('resize', startAfresh);
    process.off('exit', leave);
    leave();
  }
}
