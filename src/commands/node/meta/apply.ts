import { Flags } from '@oclif/core';
import { UserError } from '../../../base/errors.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { applyNodeMeta } from '../../../client/nodes/node-meta.ts';

export default class NodeMetaApply extends ApiCommand<typeof NodeMetaApply> {
  static override summary = "Set or unset keys of a node's meta while it runs";
  static override description =
    'The change is kept across restarts. Jobs that wait for such a node are placed, and what runs there stays.';
  static override usage = 'node meta apply [-node-id NODE] [-unset KEY,...] [KEY=VALUE...]';
  static override examples = [
    '<%= config.bin %> node meta apply -node-id node2 rack=r2 disk=ssd',
    '<%= config.bin %> node meta apply -unset rack,disk',
  ];
  static override strict = false;
  static override flags = {
    'node-id': Flags.string({ helpValue: 'NODE', summary: "A name or an id (default: the agent's own node)" }),
    unset: Flags.string({ helpValue: 'KEY,...', summary: 'The keys to remove' }),
  };

  async run(): Promise<void> {
    const { flags, words } = this.input;
    const unset = (flags.unset ?? '').split(',').filter(Boolean);
    const changes = [...words.map(keyAndValue), ...unset.map((key) => [key, null])];
    if (changes.length === 0) throw new UserError('Give a KEY=VALUE to set, or -unset KEY.', { code: 'invalid' });
    await applyNodeMeta(this.api, flags['node-id'], Object.fromEntries(changes));
    if (!flags['node-id']) this.note("Changed the agent's own node. To change another, name it with -node-id.");
  }
}

/** As in Nomad, a bare key is set to the empty text. */
function keyAndValue(word: string): [string, string] {
  const [key = '', ...value] = word.split('=');
  return [key, value.join('=')];
}
