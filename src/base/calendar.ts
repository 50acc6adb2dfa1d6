export const MONTH_NAMES: readonly string[] =
  'January February March April May June July August September October November December'.split(' ');

/** In the order of `Date.getUTCDay`. */
export const WEEKDAY_NAMES: readonly string[] = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
