import { IMAGE } from './docker-engine.ts';

/** A docker task that runs a shell script. `config` and `more` are further HCL for its config and for the task. */
export const containerTask = (name: string, script: string, config = '', more = '') => `
  task "${name}" {
    driver = "docker"
    config {
      image = "${IMAGE}"
      args  = ["sh", "-c", ${JSON.stringify(`trap exit TERM; (${script}) & wait`)}]
      ${config}
    }
    resources {
      cpu    = 10
      memory = 32
    }
    ${more}
  }
`;

/** A script that serves one page. */
export const serving = (page: string, address: string) =>
  `cd $NOMAD_TASK_DIR; echo ${page} >index.html; exec busybox httpd -f -p ${address}`;
