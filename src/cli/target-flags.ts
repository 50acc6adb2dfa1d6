import { DEFAULT_NAMESPACE } from '../model/record.ts';
import { type TlsFlags, typedTlsFlags } from './tls-flags.ts';

interface Target extends TlsFlags {
  readonly address?: string;
  readonly namespace?: string;
  readonly region?: string;
}

/** The flags that a suggested command needs to reach `target`, beyond what the environment says already. */
export function targetFlags({ address, namespace, region, ...tls }: Target): string[] {
  const { NOMAD_ADDR, NOMAD_NAMESPACE, NOMAD_REGION } = process.env;
  const unlessImplied = (flag: string, value: string | undefined, implied: string | undefined): string[] =>
    value && value !== implied ? [flag, value] : [];
  return [
    ...unlessImplied('-address', address, NOMAD_ADDR),
    ...unlessImplied('-namespace', namespace, NOMAD_NAMESPACE || DEFAULT_NAMESPACE),
    ...unlessImplied('-region', region, NOMAD_REGION),
    ...typedTlsFlags(tls),
  ];
}
