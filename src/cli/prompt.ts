import { UserError } from '../base/errors.ts';

export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Asks on the terminal. The answer is empty if the person ends the input or interrupts. */
export async function ask(question: string): Promise<string> {
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    terminal.once('close', () => resolve(''));
    terminal.question(`${question} `, (answer) => {
      resolve(answer.trim());
      terminal.close();
    });
  });
}

/** Returns only if the person agrees, now or beforehand with -yes. Without a terminal the answer is no. */
export async function confirm(question: string, { yes }: { readonly yes: boolean }): Promise<void> {
  if (yes) return;
  if (!canAsk()) {
    throw new UserError('This needs a yes, and there is no terminal to ask on.', {
      code: 'invalid',
      why: question,
      next: 'Nothing was changed. Add -yes to go ahead.',
    });
  }
  if (!/^y(es)?$/i.test(await ask(`${question} [y/N]`)))
    throw new UserError('Nothing was changed.', { code: 'failed' });
}
