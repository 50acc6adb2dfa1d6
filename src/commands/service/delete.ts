import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { deleteRegistration } from '../../client/services.ts';

export default class ServiceDelete extends ApiCommand<typeof ServiceDelete> {
  static override summary = 'Take one instance of a service out of the catalog';
  static override description = 'Its allocation runs on. The registration comes back when one of its tasks restarts.';
  static override examples = [
    '<%= config.bin %> service delete web 5a2f9c1e',
    "<%= config.bin %> service delete web 'web.app[1]'",
    '<%= config.bin %> service delete web _nomad-task-5a2f9c1e-07d1-4b6e-9f3a-2c8d41e7b5a0-group-app-web-http',
  ];
  static override args = {
    service: Args.string({ required: true, description: 'Its whole name' }),
    instance: Args.string({
      required: true,
      description: "The registration's id, or its allocation: a name, or the start of an id",
    }),
  };

  async run(): Promise<void> {
    const { service, instance } = this.input.args;
    await deleteRegistration(this.api, service, instance);
    this.print('Successfully deleted service registration');
  }
}
