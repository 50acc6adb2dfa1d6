import { shellTask } from '../../support/cluster.ts';
import { job, NO_RESTART } from '../support/jobs.ts';

const SERVER = `require("http").createServer((_, out) => out.end("fine")).listen(process.env.NOMAD_PORT_http)`;

/** A service with much that shows in answers: ports, a check, a template, an action, a policy and canaries. */
export const web = (release: number) => `job "web" {
  meta {
    team = "shop"
  }
  group "app" {
    update {
      canary           = 1
      min_healthy_time = "10ms"
      auto_revert      = true
    }
    scaling {
      min = 1
      max = 3
      policy {
        cooldown = "1m"
      }
    }
    network {
      port "http" {}
    }
    service {
      name     = "web"
      provider = "nomad"
      port     = "http"
      tags     = ["live"]
      check {
        name     = "alive"
        type     = "http"
        path     = "/"
        interval = "1s"
        timeout  = "10s"
      }
    }
    ${shellTask(
      'server',
      `echo release ${release}; exec ${process.execPath} -e '${SERVER}'`,
      `template {
        destination = "local/note"
        data        = "hello"
      }
      action "greet" {
        command = "/bin/echo"
        args    = ["hi"]
      }`,
    )}
  }
}`;

/** It fails, and its replacement is an hour away. */
export const doomed = job('doomed', 'batch', 'exit 3', {
  group: `${NO_RESTART}\nreschedule {\n attempts = 1\n interval = "24h"\n delay = "1h"\n}`,
});
