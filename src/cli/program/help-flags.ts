export const HELP = ['-h', '-help', '--help'];

export const asksForHelp = (words: readonly string[]): boolean =>
  HELP.includes(words.find((word) => word === '--' || HELP.includes(word)) ?? '');
