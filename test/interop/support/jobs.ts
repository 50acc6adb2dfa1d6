import { shellTask } from '../../support/cluster.ts';

export const NO_RESTART = 'restart {\n attempts = 0\n mode = "fail"\n}';
export const NO_SECOND_CHANCE = `${NO_RESTART}\nreschedule {\n attempts = 0\n unlimited = false\n}`;

export const quickUpdate = (more = '') => `update {\n min_healthy_time = "10ms"\n ${more}\n}`;

/** A job of one task, `app.main`. `head`, `group` and `task` are further HCL for each level. */
export const job = (
  id: string,
  type: string,
  script: string,
  { head = '', group = '', task = '' } = {},
) => `job "${id}" {
  type = "${type}"
  ${head}
  group "app" {
    ${group}
    ${shellTask('main', script, task)}
  }
}`;

/** A service that does nothing, and is healthy at once. Another `release` replaces its task. */
export const sleeper = (id: string, { release = 1, update = '', group = '' } = {}) =>
  job(id, 'service', `exec sleep 60${release}`, {
    group: `${quickUpdate(update)}\nmigrate {\n min_healthy_time = "10ms"\n}\n${group}`,
  });
