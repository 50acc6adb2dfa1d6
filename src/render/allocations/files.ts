import { fromTimestamp } from '../../base/time.ts';
import type { FileInfo } from '../../model/allocations/files.ts';
import { type Column, printable, table } from '../text/layout.ts';
import { formatBytes, formatTime } from '../text/units.ts';

export interface FileStyle {
  readonly sizesInBytes: boolean;
  readonly withContentType: boolean;
}

export function formatFiles(files: readonly FileInfo[], { sizesInBytes, withContentType }: FileStyle): string {
  const contentType: Column<FileInfo> = { title: 'Content Type', cell: (file) => printable(file.ContentType ?? '') };
  return table(files, [
    { title: 'Mode', cell: ({ FileMode }) => FileMode },
    { title: 'Size', cell: ({ Size }) => (sizesInBytes ? Size : formatBytes(Size)) },
    { title: 'Modified Time', cell: ({ ModTime }) => formatTime(fromTimestamp(ModTime) ?? 0) },
    ...(withContentType ? [contentType] : []),
    { title: 'Name', cell: ({ Name, IsDir }) => printable(Name) + (IsDir ? '/' : '') },
  ]);
}
