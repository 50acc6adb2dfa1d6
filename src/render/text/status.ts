import chalk from 'chalk';

const COLOURS: Readonly<Record<string, 'green' | 'yellow' | 'red'>> = {
  alive: 'green',
  healthy: 'green',
  passing: 'green',
  ready: 'green',
  running: 'green',
  success: 'green',
  disconnected: 'yellow',
  ineligible: 'yellow',
  initializing: 'yellow',
  paused: 'yellow',
  pending: 'yellow',
  unknown: 'yellow',
  warning: 'yellow',
  critical: 'red',
  down: 'red',
  failed: 'red',
  failure: 'red',
  lost: 'red',
  stuck: 'red',
  unhealthy: 'red',
};

/** A status word, in the colour that it has everywhere. */
export function formatStatus(status: string): string {
  const colour = COLOURS[status];
  return colour ? chalk[colour](status) : status;
}
