const STARTER = `# A job is what you run and stop. This one is a small web server that needs only Node.js.
job "example" {
  # "service" keeps its tasks running; "batch" runs them to their end.
  type = "service"

  # The tasks of a group run together on one node. Each copy of a group is an allocation.
  group "app" {
    count = 1

    # A changed job is rolled out one allocation at a time. A new one must stay up this long to count as healthy.
    update {
      min_healthy_time = "1s"
    }

    # A free port is picked for each allocation. Add \`static = 8080\` to choose it yourself.
    network {
      port "http" {}
    }

    # Publishes the address: nomadish service info example
    service {
      name     = "example"
      provider = "nomad"
      port     = "http"

      # An allocation counts as up only while it answers this: nomadish alloc checks example
      check {
        name     = "page"
        type     = "http"
        path     = "/"
        interval = "10s"
        timeout  = "2s"
      }
    }

    task "server" {
      # "raw_exec" runs a program of this machine. For a container, use "docker" with \`image\` and \`ports\`.
      driver = "raw_exec"

      config {
        command = "node"
        args = ["-e", <<-JS
          require('node:http')
            .createServer((request, response) => response.end('Hello from nomadish\\n'))
            .listen(process.env.NOMAD_PORT_http, process.env.NOMAD_IP_http, () => console.log('Listening'));
        JS
        ]
      }

      # What the scheduler sets aside for the task, in MHz and MiB.
      resources {
        cpu    = 50
        memory = 128
      }
    }
  }
}
`;

/** The file that `job init` writes. */
export const starterJob = ({ withComments }: { readonly withComments: boolean }): string =>
  withComments ? STARTER : STARTER.replace(/^ *#.*\n/gm, '');
