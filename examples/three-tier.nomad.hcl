# A shop in three tiers behind an ingress gateway, written for a site that has Consul, Vault, a namespace "shop" and a
# datacenter "ams1". The local cluster has none of them, and supplies them all. It needs a Docker engine.
#
#   nomadish cluster fit examples/three-tier.nomad.hcl
#   nomadish var put -namespace shop consul/shop/greeting value=Welcome
#   nomadish var put -namespace shop vault/secret/shop/db password=hunter2
#   nomadish job run examples/three-tier.nomad.hcl
#   curl -H 'Host: shop.example.com' ADDRESS    # that of the service shop-ingress
#
# ingress gateway → web → api → db, each hop through Connect.

variable "image" {
  description = "Any image that has BusyBox's sh, httpd and wget"
  type        = string
  default     = "busybox:1.37"
}

job "shop" {
  namespace   = "shop"
  datacenters = ["ams1"]

  update {
    min_healthy_time = "1s"
    auto_revert      = true
  }

  group "db" {
    constraint {
      attribute = "${node.class}"
      value     = "storage"
    }

    volume "data" {
      type   = "host"
      source = "shop-db"
    }

    network {
      mode = "bridge"
    }

    service {
      name = "shop-db"
      port = "5000"

      connect {
        sidecar_service {}
      }

      check {
        name     = "stocked"
        type     = "script"
        task     = "db"
        command  = "test"
        args     = ["-s", "/data/stock"]
        interval = "5s"
        timeout  = "2s"
      }
    }

    task "db" {
      driver = "docker"

      config {
        image   = var.image
        init    = true
        command = "sh"
        args = ["-c", <<-EOT
          test -s /data/stock || echo 42 > /data/stock
          exec httpd -f -p 127.0.0.1:5000 -h /data -c /secrets/httpd.conf
          EOT
        ]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }

      vault {}

      template {
        destination = "secrets/httpd.conf"
        data        = <<-EOT
          {{ with secret "secret/data/shop/db" }}/:shop:{{ .Data.data.password }}{{ end }}
          EOT
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }

  group "api" {
    count = 2

    network {
      mode = "bridge"
    }

    service {
      name = "shop-api"
      port = "9000"

      connect {
        sidecar_service {
          proxy {
            upstreams {
              destination_name = "shop-db"
              local_bind_port  = 5000
            }
          }
        }
      }

      check {
        name     = "alive"
        type     = "http"
        path     = "/health"
        expose   = true
        interval = "5s"
        timeout  = "2s"
      }
    }

    task "api" {
      driver = "docker"

      config {
        image   = var.image
        init    = true
        command = "httpd"
        args    = ["-f", "-p", "127.0.0.1:9000", "-h", "/local"]
      }

      vault {}

      template {
        destination = "secrets/db.env"
        env         = true
        data        = <<-EOT
          {{ with secret "secret/data/shop/db" }}DB_LOGIN={{ printf "shop:%s" .Data.data.password | base64Encode }}{{ end }}
          EOT
      }

      template {
        destination = "local/health"
        data        = "ok"
      }

      template {
        destination = "local/cgi-bin/stock"
        perms       = "755"
        data        = <<-EOT
          #!/bin/sh
          printf 'Content-Type: text/plain\r\n\r\n'
          wget -qO- --header "Authorization: Basic $DB_LOGIN" http://{{ env "NOMAD_UPSTREAM_ADDR_shop_db" }}/stock
          EOT
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }

  group "web" {
    network {
      mode = "bridge"

      port "http" {
        to = 8000
      }
    }

    service {
      name = "shop-web"
      port = "http"
      tags = ["public"]

      connect {
        sidecar_service {
          proxy {
            local_service_port = 8000

            upstreams {
              destination_name = "shop-api"
              local_bind_port  = 9000
            }
          }
        }
      }

      check {
        name     = "alive"
        type     = "http"
        path     = "/health"
        interval = "5s"
        timeout  = "2s"
      }
    }

    task "web" {
      driver = "docker"

      config {
        image   = var.image
        init    = true
        command = "httpd"
        args    = ["-f", "-p", "8000", "-h", "/local"]
      }

      template {
        destination = "local/health"
        data        = "ok"
      }

      template {
        destination = "local/cgi-bin/index.cgi"
        perms       = "755"
        change_mode = "noop"
        data        = <<-EOT
          #!/bin/sh
          printf 'Content-Type: text/plain\r\n\r\n'
          echo "{{ key "shop/greeting" }}! In stock: $(wget -qO- http://{{ env "NOMAD_UPSTREAM_ADDR_shop_api" }}/cgi-bin/stock)"
          EOT
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }

  group "ingress" {
    network {
      mode = "bridge"

      port "http" {
        to = 8080
      }
    }

    service {
      name = "shop-ingress"
      port = "http"

      connect {
        gateway {
          ingress {
            listener {
              port     = 8080
              protocol = "http"

              service {
                name  = "shop-web"
                hosts = ["shop.example.com"]
              }
            }
          }
        }
      }
    }
  }
}
