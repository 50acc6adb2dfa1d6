/** The agent's own log, which is read by people. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  /** For what should not happen. The error's stack is kept. */
  error(message: string, error: unknown): void;
}
