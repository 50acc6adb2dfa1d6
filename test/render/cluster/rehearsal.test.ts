import chalk from 'chalk';
import { expect, onTestFinished, test } from 'vitest';
import { formatRehearsalBanner, formatRehearsalNotice } from '../../../src/render/cluster/rehearsal.ts';
import { forTerminal } from '../../../src/render/text/terminal.ts';

test.for([formatRehearsalNotice, formatRehearsalBanner])(
  "the mode's colours reach the terminal as colours",
  (format) => {
    const { level } = chalk;
    chalk.level = 1;
    onTestFinished(() => {
      chalk.level = level;
    });
    const text = format({ Source: 'https://nomad.example.com', Region: 'global', ImportedAt: '2026-01-02T03:04:05Z' });
    expect(text).toContain('\u001b[');
    expect(forTerminal(text)).toBe(text);
  },
);
