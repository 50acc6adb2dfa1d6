import { BaseCommand } from '../../cli/base-command.ts';
import { assertNoOtherHomeIsCurrent } from '../../cli/other-home.ts';
import { currentHome } from '../../client/local/home.ts';
import { bringDown } from '../../client/local/local-cluster.ts';

export default class ClusterDown extends BaseCommand<typeof ClusterDown> {
  static override summary = 'Stop every task and the agent, and keep the state';
  static override description = 'The cluster stays down until "cluster up" or "job run", and its jobs then come back.';
  static override examples = ['<%= config.bin %> cluster down'];

  async run(): Promise<void> {
    const home = currentHome();
    assertNoOtherHomeIsCurrent(home);
    const wasUp = await bringDown(home);
    this.print(
      wasUp
        ? 'The local cluster is down. Bring it and its jobs back with: nomadish cluster up'
        : 'The local cluster is not running.',
    );
  }
}
