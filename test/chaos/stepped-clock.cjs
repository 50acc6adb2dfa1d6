// Loaded before the agent. Its time of day is the machine's plus the seconds in a file, and its timers are left alone,
// as they are when a real clock is set.

const { readFileSync } = require('node:fs');

const READ_EVERY_MS = 10;
const machineNow = Date.now;
let offsetMs = 0;
let readAt = -Infinity;

function now() {
  if (performance.now() - readAt > READ_EVERY_MS) {
    offsetMs = 1000 * Number(readFileSync(process.env.CLOCK_OFFSET_FILE, 'utf8'));
    readAt = performance.now();
  }
  return machineNow() + offsetMs;
}

Date.now = now;
globalThis.Date = new Proxy(Date, { construct: (Real, given) => new Real(...(given.length > 0 ? given : [now()])) });
