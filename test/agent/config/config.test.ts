import { expect, test } from 'vitest';
import { readConfig } from '../../../src/agent/config.ts';
import { formatDiagnostic } from '../../../src/hcl/diagnostic.ts';

const read = (text) => readConfig({ name: 'agent.hcl', text });

test('no file and an empty file mean the same: loopback, and nothing chosen', async () => {
  const { config } = await readConfig(undefined);
  expect(config).toMatchObject({
    listener: { host: '127.0.0.1', hasAcls: true },
    region: 'global',
    httpPort: undefined,
  });
  expect(config.firstNode).toEqual({});
  expect((await read('')).config).toEqual(config);
});

test("a file in Nomad's words is read, with a warning for what means nothing here", async () => {
  const { config, diagnostics } = await read(`
    datacenter = "east"
    log_level  = "WARN"
    ports { http = 5646 }
    server {
      enabled          = true
      bootstrap_expect = 1
    }
    client {
      memory_total_mb = 2048
      meta { rack = "r1" }
      reserved { reserved_ports = "22,8000-8010" }
    }
    plugin "raw_exec" {
      config { enabled = true }
    }
    plugin "docker" {
      config { endpoint = "unix:///run/other.sock" }
    }`);
  expect(config.machine.dockerHost).toBe('unix:///run/other.sock');
  expect(config).toMatchObject({ logLevel: 'warn', httpPort: 5646, machine: { reserved: { ports: '22,8000-8010' } } });
  expect(config.firstNode).toEqual({ Datacenter: 'east', MemoryMB: 2048, Meta: { rack: 'r1' } });
  expect(diagnostics).toMatchObject([{ severity: 'warning', summary: '"bootstrap_expect" has no effect here' }]);
});

test("a container plugin's settings are accepted where they allow, and named where they have no effect", async () => {
  const { config, diagnostics } = await read(`
    plugin "docker" {
      config {
        allow_privileged = true
        allow_caps       = ["ALL"]
        volumes { enabled = true }
        extra_labels = ["job_name"]
        gc {
          image = true
          dangling_containers { enabled = true }
        }
      }
    }
    plugin "nomad-driver-podman" {
      config { socket_path = "unix:///run/podman/podman.sock" }
    }`);
  expect(config).toEqual((await read('')).config);
  expect(diagnostics.map(({ summary }) => summary)).toEqual(
    ['extra_labels', 'gc', 'socket_path'].map((key) => `"${key}" has no effect here`),
  );
});

test('a telemetry block is accepted, and each of its keys is named as having no effect', async () => {
  const { config, diagnostics } = await read(`
    telemetry {
      collection_interval = "1s"
      prometheus_metrics  = true
      datadog_tags        = ["a:b"]
    }`);
  expect(config).toEqual((await read('')).config);
  expect(diagnostics.map(({ severity, summary }) => `${severity}: ${summary}`)).toEqual(
    ['collection_interval', 'prometheus_metrics', 'datadog_tags'].map((key) => `warning: "${key}" has no effect here`),
  );
});

test.each([
  ['telemetry { prometheus_metric = true }', 'Did you mean "prometheus_metrics"?'],
  ['datacentre = "east"', 'Did you mean "datacenter"?'],
  ['ports { http = 70000 }', 'from 1 to 65535'],
  ['\nbind_addr = "here"', 'agent.hcl:2,1-19: Invalid setting; bind_addr must be an IP address'],
  ['plugin "docker" {\nconfig { endpoint = "other.sock" }\n}', 'must be unix:// and an absolute path'],
  ['plugin "raw_exec" {\nconfig { endpoint = "unix:///a" }\n}', 'The raw_exec plugin has no endpoint'],
  ['plugin "docker" {\nconfig { allow_privileged = false }\n}', 'Privileged containers cannot be forbidden'],
  ['plugin "docker" {\nconfig { allow_caps = ["chown"] }\n}', 'Capabilities cannot be limited'],
  ['plugin "docker" {\nconfig { allow_caps = [] }\n}', 'Capabilities cannot be limited'],
  ['plugin "docker" {\nconfig { allow_runtimes = ["runc"] }\n}', 'Runtimes cannot be limited'],
  ['plugin "docker" {\nconfig { pids_limit = 9 }\n}', 'no pids_limit for all tasks'],
  ['plugin "docker" {\nconfig {\nvolumes { enabled = false }\n}\n}', 'paths of the host cannot be turned off'],
  ['client { enabled = false }', 'The client cannot be turned off'],
  ['client { min_dynamic_port = 40000 }', 'above max_dynamic_port'],
  ['datacenter = "*"', 'datacenter cannot hold *'],
  ['client { node_pool = "all" }', 'cannot be "all"'],
  ['client {\nhost_network "lan" { cidr = "10.0.0.0/33" }\n}', 'cidr must be a block of addresses'],
  ['client {\nhost_network "lan" {}\n}', 'needs a cidr or an interface'],
  ['client {\nhost_volume "a" { path = "data" }\n}', 'needs a path that is absolute'],
  ['client {\nhost_volume "a" { path = "/a" }\nhost_volume "a" { path = "/b" }\n}', 'already a host_volume "a"'],
  ['bind_addr = "0.0.0.0"\nacl { enabled = false }', 'agent.hcl:2,7-22: Invalid setting; Without ACLs'],
  ['addresses { http = "::" }\nacl { enabled = false }', 'whoever reaches :: could'],
  ['tls { http = true }', 'needs a cert_file and a key_file'],
  ['tls {\nverify_https_client = true\nca_file = "ca.pem"\n}', 'needs http = true'],
  ['tls {\nhttp = true\ncert_file = "a"\nkey_file = "b"\nverify_https_client = true\n}', 'needs a ca_file'],
  ['tls { tls_min_version = "tls10" }', 'one of: tls12, tls13'],
  ['tls { tls_cipher_suites = "TLS_RSA_WITH_RC4_128_SHA" }', 'Unsupported cipher suite'],
  ['client {', 'agent.hcl:1'],
])('%j is refused', async (text, cause) => {
  const { config, diagnostics } = await read(text);
  expect([config, diagnostics.map(formatDiagnostic)]).toEqual([undefined, [expect.stringContaining(cause)]]);
});
