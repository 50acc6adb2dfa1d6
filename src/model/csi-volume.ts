/** A volume's id is unique only within its namespace. */
export interface CsiVolumeKey {
  readonly Namespace: string;
  readonly ID: string;
}

export const csiVolumeKey = ({ Namespace, ID }: CsiVolumeKey): string => `${Namespace}/${ID}`;
