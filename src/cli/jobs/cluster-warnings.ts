import { plural } from '../../base/words.ts';
import type { Diagnostic } from '../../hcl/diagnostic.ts';

/** A cluster's list of warnings, less those that were already shown with their place in the file. */
export function unseenWarnings(warnings: string, shown: readonly Diagnostic[]): string {
  const [, ...listed] = warnings.trimEnd().split('\n* ');
  const unseen = listed.filter((warning) => !shown.some(({ detail }) => detail && warning.endsWith(detail)));
  if (unseen.length === listed.length) return warnings;
  return unseen.length === 0 ? '' : [`${plural(unseen.length, 'warning')}:\n`, ...unseen].join('\n* ');
}
