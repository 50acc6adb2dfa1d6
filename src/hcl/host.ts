/** What the impure functions need of the machine. */
export interface Host {
  /** Without it, the file functions are off. */
  readonly files?: Files;
  /** A random one, for `uuidv4` and for the salt of `bcrypt`. */
  uuid(): string;
}

/** Paths are absolute. A method throws the system's error if it cannot answer. */
export interface Files {
  readonly workingFolder: string;
  readonly homeFolder: string;
  /** Follows links. Undefined if nothing is there. */
  inspect(path: string): { readonly kind: 'file' | 'folder' | 'other'; readonly sizeBytes: number } | undefined;
  read(path: string): Uint8Array;
  /** The names in a folder. */
  list(path: string): readonly string[];
}
