# A task that runs once, to its end.
#
#   nomadish job run -var up_to=5 examples/batch.nomad.hcl
#   nomadish alloc logs -f count

variable "up_to" {
  description = "Where to stop counting"
  type        = number
  default     = 3
}

job "count" {
  type = "batch"

  group "counter" {
    task "count" {
      driver = "raw_exec"

      env {
        UP_TO = var.up_to
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "for n in $(seq $UP_TO); do echo $n; sleep 1; done"]
      }

      resources {
        cpu    = 10
        memory = 32
      }
    }
  }
}
