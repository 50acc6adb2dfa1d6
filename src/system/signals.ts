import { constants } from 'node:os';
import { UserError } from '../base/errors.ts';
import { didYouMean, printable } from '../base/words.ts';

/** `SIGHUP`, from that, `sighup` or `hup`. */
export function signalNamed(name: string): NodeJS.Signals {
  const full = `SIG${name.toUpperCase().replace(/^SIG/, '')}`;
  if (full in constants.signals) return full as NodeJS.Signals;
  const hint = didYouMean(full, Object.keys(constants.signals));
  throw new UserError(printable(`There is no signal "${name}".${hint}`), { code: 'invalid' });
}
