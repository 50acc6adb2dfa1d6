import { render } from 'ink';
import { Dashboard, type DashboardProps } from './app.tsx';
import { Canvas } from './canvas.ts';

/** Takes over the terminal until the person quits or `signal` aborts. */
export async function showOnScreen(props: DashboardProps, signal: AbortSignal): Promise<void> {
  const canvas = new Canvas(process.stdout);
  try {
    // `debug` is Ink's word for writing whole frames, with no cursor movement of its own.
    const options = { stdout: canvas as unknown as NodeJS.WriteStream, debug: true, patchConsole: false };
    const ink = render(<Dashboard {...props} />, options);
    signal.addEventListener('abort', () => ink.unmount());
    await ink.waitUntilExit();
  } finally {
    canvas.close();
  }
}
