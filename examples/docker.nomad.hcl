# A web server in a container. It needs a Docker engine.
#
#   nomadish job run examples/docker.nomad.hcl

variable "image" {
  description = "Any image that has BusyBox's sh and httpd"
  type        = string
  default     = "busybox:1.37"
}

job "site" {
  group "app" {
    update {
      min_healthy_time = "1s"
    }

    # A free port of the node leads to port 80 of the container.
    network {
      port "http" {
        to = 80
      }
    }

    service {
      name     = "site"
      provider = "nomad"
      port     = "http"
    }

    task "httpd" {
      driver = "docker"

      # As a container's first process, httpd ignores the polite signal.
      kill_timeout = "1s"

      config {
        image   = var.image
        ports   = ["http"]
        command = "sh"
        args    = ["-c", "echo Hello from a container > /local/index.html && exec httpd -f -v -p 80 -h /local"]
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }
}
