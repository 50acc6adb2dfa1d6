import type { StringMap } from '../record.ts';

export interface ServerMember {
  readonly Name: string;
  readonly Addr: string;
  readonly Port: number;
  readonly Status: string;
  readonly ProtocolCur?: number;
  readonly Tags: StringMap;
}

export interface ServerMembers {
  readonly ServerName: string;
  readonly ServerRegion: string;
  readonly ServerDC: string;
  readonly Members: readonly ServerMember[];
}
