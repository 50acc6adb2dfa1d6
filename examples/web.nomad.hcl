# A web server that needs only Node.js.
#
#   nomadish job run examples/web.nomad.hcl
#   nomadish job plan -var greeting=Bonjour examples/web.nomad.hcl

variable "greeting" {
  description = "What the page says"
  type        = string
  default     = "Hello"
}

variable "instances" {
  description = "How many servers to run"
  type        = number
  default     = 2
}

job "web" {
  group "app" {
    count = var.instances

    # A change replaces one server at a time, and goes on once the new one has stayed up this long.
    update {
      min_healthy_time = "1s"
    }

    # The same for a drain.
    migrate {
      min_healthy_time = "1s"
    }

    network {
      port "http" {}
    }

    service {
      name     = "web"
      provider = "nomad"
      port     = "http"
      tags     = ["http", "instance-${NOMAD_ALLOC_INDEX}"]

      # A rollout or a drain counts a server as up only while it answers this.
      check {
        name     = "page"
        type     = "http"
        path     = "/"
        interval = "10s"
        timeout  = "2s"
      }
    }

    task "server" {
      driver = "raw_exec"

      env {
        GREETING = var.greeting
      }

      config {
        command = "node"
        args = ["-e", <<-JS
          const { createServer } = require('node:http');
          const { GREETING, NOMAD_ALLOC_NAME, NOMAD_IP_http, NOMAD_PORT_http } = process.env;

          createServer((request, response) => {
            console.log(request.method, request.url);
            response.setHeader('Content-Type', 'text/plain; charset=utf-8');
            response.end(GREETING + ' from ' + NOMAD_ALLOC_NAME + '\n');
          }).listen(NOMAD_PORT_http, NOMAD_IP_http, () => console.log('Listening on port', NOMAD_PORT_http));
        JS
        ]
      }

      resources {
        cpu    = 50
        memory = 128
      }
    }
  }
}
