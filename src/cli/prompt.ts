import { UserError } from '../base/errors.ts';
import { forTerminal } from '../render/text/terminal.ts';

export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

export const nothingChanged = (): UserError => new UserError('Nothing was changed.', { code: 'failed' });

/** Asks on the terminal. Undefined if the person ends the input or interrupts. */
export async function ask(question: string): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    terminal.once('close', () => resolve(undefined));
    terminal.question(`${forTerminal(question)} `, resolve);
  });
  terminal.close();
  if (answer === undefined) process.stderr.write('\n');
  return answer?.trim();
}

/** Undefined if the person ends the input or interrupts, which is more than a no: nothing further should be asked. */
export async function agrees(question: string): Promise<boolean | undefined> {
  const answer = await ask(`${question} [y/N]`);
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer);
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
  if (!(await agrees(question))) throw nothingChanged();
}
