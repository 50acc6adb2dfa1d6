export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'off'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogEntry {
  readonly time: string;
  readonly level: LogLevel;
  readonly text: string;
}

export const logLine = ({ time, level, text }: LogEntry): string =>
  `${time} ${level.toUpperCase().padEnd(5)} ${text}\n`;

/** The agent's own log, which is read by people. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  /** For what should not happen. The error's stack is kept. */
  error(message: string, error: unknown): void;
  /** Tells of every entry from now on, at any level, until the function that it gives is called. */
  follow?(listener: (entry: LogEntry) => void): () => void;
}
