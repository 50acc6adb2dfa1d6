/** An entry of an allocation's folder. */
export interface FileInfo {
  readonly Name: string;
  readonly IsDir: boolean;
  readonly Size: number;
  /** As Go writes it, such as `drwxr-xr-x` or `Lrwxrwxrwx`. */
  readonly FileMode: string;
  readonly ModTime: string;
  /** Given for one file, and not in a listing. */
  readonly ContentType?: string;
}

export interface FileRequest {
  readonly path: string;
  /** Which end of the file `offsetBytes` counts from. */
  readonly origin: 'start' | 'end';
  readonly offsetBytes: number;
  readonly limitBytes?: number;
  /** Keep reading until the file is deleted or the allocation has ended. */
  readonly follow: boolean;
}

export interface FileChunk {
  /** The offset in the file just past `data`. */
  readonly endOffset: number;
  readonly data: Uint8Array;
  /** What befell a file that is followed. */
  readonly event?: 'file truncated' | 'file deleted';
}
