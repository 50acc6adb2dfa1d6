/** What the impure functions need of the machine. */
export interface Host {
  /** For `file`. A relative path starts at the working directory. Throws if the file cannot be read. */
  readFile(path: string): Uint8Array;
  /** For `uuidv4`. */
  uuid(): string;
}
