import { UNSTORED } from '../model/record.ts';
import type { Server } from './server.ts';

/** What a cluster remembers of itself. */
export interface Settings {
  /** Marks what belongs to this cluster outside its home, such as containers. */
  readonly clusterId: string;
  /** Of the token that `cluster env` prints. */
  readonly ownerAccessorId: string;
  readonly httpPort: number;
  /** Where Consul's catalog API goes when it cannot have its usual port. */
  readonly consulPort: number;
  /** The home that the last snapshot to be restored was saved in. */
  readonly restoredFrom: string;
  /** By node id, the Docker engines of the nodes that a restore replaced. Their tasks are looked for there. */
  readonly formerEngines: Readonly<Record<string, string | undefined>>;
}

export const settingOf = <Name extends keyof Settings>(server: Server, name: Name): Settings[Name] | undefined =>
  server.state.settings.get(name)?.Value as Settings[Name] | undefined;

/** That of the last restore, which may have put any record back to an earlier index. Zero if there was none. */
export const restoreIndex = (server: Server): number => server.state.settings.get('restoredFrom')?.ModifyIndex ?? 0;

export const putSetting = <Name extends keyof Settings>(
  server: Server,
  Name: Name,
  Value: Settings[Name],
): Promise<void> =>
  server.write('SettingChanged', (tx) => {
    if (tx.settings.get(Name)?.Value !== Value) tx.settings.put({ ...UNSTORED, Name, Value });
  });

/** An id that is made at the first start and kept for good. */
export async function lastingId(server: Server, name: 'clusterId'): Promise<string> {
  const id = settingOf(server, name) ?? server.options.newId();
  await putSetting(server, name, id);
  return id;
}
