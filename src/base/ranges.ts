/** Reads a list such as `22,8000-8010`. */
export const parseRanges = (list: string): (readonly [from: number, to: number])[] =>
  list
    .split(',')
    .filter((range) => range.trim() !== '')
    .map((range) => {
      const [from, to = from] = range.split('-');
      return [Number(from), Number(to)];
    });

export const numbersIn = (list: string): number[] =>
  parseRanges(list).flatMap(([from, to]) => Array.from({ length: to - from + 1 }, (_, step) => from + step));
