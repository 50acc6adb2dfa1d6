// Running a command inside a task, as it looks on Nomad's WebSocket. An empty frame is a heartbeat, either way.

export interface WindowSize {
  readonly rows: number;
  readonly columns: number;
}

export interface StreamPiece {
  /** Base64. */
  readonly data?: string;
  readonly close?: boolean;
}

export interface ExecInputFrame {
  readonly stdin?: StreamPiece;
  readonly tty_size?: { readonly height: number; readonly width: number };
}

export interface ExecOutputFrame {
  readonly stdout?: StreamPiece;
  readonly stderr?: StreamPiece;
  readonly exited?: boolean;
  /** Nomad leaves out a code of zero. */
  readonly result?: { readonly exit_code?: number };
  /** Ours alone: the whole of a failure, since the closing frame that follows has room for only 123 bytes. */
  readonly error?: string;
}
