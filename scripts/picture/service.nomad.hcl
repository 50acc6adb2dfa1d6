# One service of the shop in the README's picture. Its CPU and memory swell and ebb, so that there is something to draw.

variable "count" {
  type    = number
  default = 1
}

variable "memory" {
  type    = number
  default = 128
}

variable "fault" {
  description = "If it is set, the task says this and fails"
  type        = string
  default     = ""
}

job "NAME" {
  group "app" {
    count = var.count

    update {
      canary           = 1
      auto_promote     = true
      auto_revert      = true
      min_healthy_time = "1s"
    }

    restart {
      attempts = 9
      delay    = "6s"
    }

    spread {
      attribute = "${node.unique.name}"
    }

    network {
      port "http" {}
    }

    service {
      name     = "NAME"
      provider = "nomad"
      port     = "http"

      check {
        type     = "http"
        path     = "/"
        interval = "2s"
        timeout  = "2s"
      }
    }

    task "server" {
      driver = "raw_exec"

      env {
        FAULT = var.fault
      }

      config {
        command = "node"
        args = ["-e", <<-JS
          const { FAULT, NOMAD_IP_http, NOMAD_MEMORY_LIMIT, NOMAD_PORT_http } = process.env;
          if (FAULT) {
            console.error(FAULT);
            process.exit(1);
          }
          globalThis.cache = Buffer.alloc((NOMAD_MEMORY_LIMIT - 96) * Math.random() * 2 ** 19, 1);
          const [phase, pace] = [Math.random() * 7, 3000 + Math.random() * 5000];
          setInterval(() => {
            const until = performance.now() + 8 * (1 + Math.sin(phase + Date.now() / pace));
            while (performance.now() < until);
          }, 250);
          require('node:http').createServer((request, response) => {
            console.log(new Date().toISOString(), request.method, request.url, 200);
            response.end();
          }).listen(NOMAD_PORT_http, NOMAD_IP_http);
        JS
        ]
      }

      resources {
        cpu    = 250
        memory = var.memory
      }
    }
  }
}
