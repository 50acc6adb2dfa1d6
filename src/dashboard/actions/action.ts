import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { Binding } from '../pages/page.ts';
import type { Session } from '../session.ts';
import type { Key } from '../terminal/keys.ts';

/** What a key acts on. It is fixed when the key is pressed, so rows may move while a question is open. */
export interface Target {
  readonly session: Session;
  /** How questions and outcomes name it: `job "web"`. */
  readonly name: string;
}

const underWay = new WeakMap<Session, Set<string>>();

/** A key that `-readonly` drops. Pressed again before its work is done, it does not start that a second time. */
export function action<Chosen extends Target>(
  key: Key,
  label: string,
  work: (target: Chosen) => Promise<void>,
  target: Chosen,
): Binding {
  const run = async (): Promise<void> => {
    const busy = underWay.get(target.session) ?? new Set();
    const id = `${label} of ${target.name}`;
    if (busy.has(id)) throw new UserError(`The ${id} is already under way.`, { code: 'conflict' });
    underWay.set(target.session, busy.add(id));
    await work(target).finally(() => busy.delete(id));
  };
  return { keys: [key], label, changes: true, run };
}

/** Asks whether to do `deed`, naming the cluster. */
export const agreesTo = (session: Session, deed: string, details?: string): Promise<boolean> =>
  session.confirm({ question: `${deed} on ${session.subject.name}?`, details });

/** Where there is nothing to choose between, it does not ask. */
export const chooseAmong = async <Value>(
  session: Session,
  question: string,
  options: readonly { readonly label: string; readonly value: Value }[],
): Promise<Value | undefined> => (options.length === 1 ? options[0]?.value : session.choose({ question, options }));

export const qualified = (name: string, { Namespace }: { readonly Namespace: string }): string =>
  printable(Namespace === DEFAULT_NAMESPACE ? name : `${Namespace}/${name}`);
