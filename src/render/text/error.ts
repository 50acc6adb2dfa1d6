import chalk from 'chalk';
import type { UserError } from '../../base/errors.ts';

/** What failed, then why, then what to do. */
export const formatError = ({ message, why, next }: UserError): string =>
  [`${chalk.red.bold('Error:')} ${message}`, why, next && chalk.cyan(next)].filter(Boolean).join('\n');
