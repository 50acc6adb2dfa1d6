export interface AgentSettings {
  name: string;
  dataDir: string;
  ports: { http: number; rpc: number; serf: number };
  serverRpcPort: number;
  isServer: boolean;
  isClient: boolean;
  acl: boolean;
}

/**
 * Left to itself, Nomad listens on every address, and calls cloud metadata services, an update server, Consul and Vault.
 * This keeps it on loopback and turns all of that off, so every agent of the tests is given it.
 */
export const agentConfig = ({ name, dataDir, ports, serverRpcPort, isServer, isClient, acl }: AgentSettings) => `
name                 = "${name}"
data_dir             = "${dataDir}"
bind_addr            = "127.0.0.1"
log_level            = "WARN"
disable_update_check = true
ports {
  http = ${ports.http}
  rpc  = ${ports.rpc}
  serf = ${ports.serf}
}
advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
acl { enabled = ${acl} }
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
server {
  enabled          = ${isServer}
  bootstrap_expect = 1
}
client {
  enabled           = ${isClient}
  servers           = ["127.0.0.1:${serverRpcPort}"]
  network_interface = "lo"
  cpu_total_compute = 100000
  memory_total_mb   = 100000
  gc_max_allocs     = 5000
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
  }
}
plugin "raw_exec" {
  config { enabled = true }
}
`;

/** HTTPS that also asks callers for a certificate. */
export const tlsConfig = (caFile: string, { certificateFile, keyFile }: Record<string, string>) => `
tls {
  http                = true
  verify_https_client = true
  ca_file             = "${caFile}"
  cert_file           = "${certificateFile}"
  key_file            = "${keyFile}"
}
`;
