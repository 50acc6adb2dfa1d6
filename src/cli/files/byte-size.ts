import { type Kind, mismatch } from '../../jobspec/kinds.ts';

/** `20G` and `20GB` count in thousands, and `20Gi` and `20GiB` in 1024s. */
export const byteSize: Kind<number> = {
  form: 'scalar',
  zero: 0,
  read(value, reading) {
    const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgtp])(i)?)?b?$/i.exec(String(value)) ?? [];
    const power = prefix ? 'kmgtp'.indexOf(prefix.toLowerCase()) + 1 : 0;
    const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
    return Number.isSafeInteger(bytes) ? bytes : (mismatch(reading, 'a size, such as "10GiB"', value) ?? 0);
  },
};
