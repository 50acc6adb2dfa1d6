export type LogStream = 'stdout' | 'stderr';

export interface LogRequest {
  readonly task: string;
  readonly stream: LogStream;
  /** Which end of the retained log `offsetBytes` counts from. */
  readonly origin: 'start' | 'end';
  readonly offsetBytes: number;
  /** Keep reading until the task has ended for good. */
  readonly follow: boolean;
}

export interface LogChunk {
  /** Relative to the allocation's folder, such as `alloc/logs/web.stdout.0`. */
  readonly file: string;
  /** The offset in `file` just past `data`. */
  readonly endOffset: number;
  readonly data: Uint8Array;
}

/** A `LogChunk` on the wire. An empty frame is a heartbeat. */
export interface LogFrame {
  readonly File?: string;
  readonly Offset?: number;
  /** Base64. */
  readonly Data?: string;
  readonly FileEvent?: string;
}
