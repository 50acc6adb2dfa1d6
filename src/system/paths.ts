/** Whether `path` is the folder or lies beneath it, going by their text alone. Both are absolute and normalised. */
export const isWithin = (path: string, folder: string): boolean =>
  folder === '/' || `${path}/`.startsWith(`${folder}/`);

export const isBeneath = (path: string, folder: string): boolean => path !== folder && isWithin(path, folder);
