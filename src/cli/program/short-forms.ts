/** Nomad's other names for commands. `status` and `logs` choose among several, and so are commands of their own. */
export const SHORT_FORMS: ReadonlyMap<string, string> = new Map([
  ['init', 'job:init'],
  ['validate', 'job:validate'],
  ['plan', 'job:plan'],
  ['run', 'job:run'],
  ['inspect', 'job:inspect'],
  ['action', 'job:action'],
  ['stop', 'job:stop'],
  ['start', 'job:start'],
  ['exec', 'alloc:exec'],
  ['fs', 'alloc:fs'],
]);

/** Nomad still takes these from old scripts. They are never shown or suggested. */
const OLD_FORMS: ReadonlyMap<string, string> = new Map(
  ['alloc-status', 'eval-status', 'node-drain', 'node-status', 'server-members'].map((word) => [
    word,
    word.replace('-', ':'),
  ]),
);

/** The same words, with the first spelled out if it is a short form. */
export function inLongForm(words: readonly string[]): readonly string[] {
  const [first = '', ...rest] = words;
  const id = SHORT_FORMS.get(first) ?? OLD_FORMS.get(first);
  return id ? [...id.split(':'), ...rest] : words;
}
