import { expect, test } from 'vitest';
import { checkBeyondNomad } from '../../src/jobspec/check-beyond-nomad.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { jobWith } from './support.ts';

const messages = (parts, wanted = 'error') =>
  validateJob(jobWith(parts)).flatMap(({ severity, message }) => (severity === wanted ? [message] : []));

const TCP = 'type = "tcp"; interval = "5s"; timeout = "1s"';
const CSI = 'type = "csi"; source = "v"; attachment_mode = "file-system"';
const limited = (settings) => ({ group: `reschedule { unlimited = false; ${settings} }` });

test.each([
  [{ job: 'id = "a b"' }, /^Job ID contains a space$/],
  [{ job: 'type = "daemon"' }, /Invalid job type: "daemon"/],
  [{ job: 'priority = 101' }, /priority must be between/],
  [{ job: 'periodic { crons = ["@daily"] }' }, /Periodic can only be used with "batch"/],
  [{ job: 'type = "batch"; periodic { crons = ["@daily"]; time_zone = "Mars" }' }, /Invalid time zone/],
  [{ job: 'type = "batch"; update {}' }, /does not allow update block/],
  [{ job: 'type = "system"', group: 'count = 2' }, /Count cannot exceed 1/],
  [{ job: 'constraint { attribute = "${node.clas}"; value = "a" }' }, /Did you mean "node.class"/],
  [{ job: 'constraint { attribute = "a"; regexp = "(?=a)" }' }, /failed to compile/],
  [{ job: 'constraint { attribute = "a"; version = "new" }' }, /Version constraint is invalid/],
  [{ job: 'spread { attribute = "a"; target "b" { percent = 101 } }' }, /greater than 100%/],
  [{ group: 'count = 50001' }, /total count/],
  [{ group: 'update { auto_promote = true }' }, /requires a Canary count/],
  [{ group: 'update { healthy_deadline = "10m" }' }, /less than progress deadline/],
  [{ group: 'restart { attempts = 200 }' }, /restart the group 200 times/],
  [{ group: 'reschedule { attempts = 3; interval = "1h" }' }, /ambiguous/],
  [limited('attempts = 4; interval = "4m"'), /Only 3 of 4 attempts/],
  [limited('attempts = 7; interval = "10m"; max_delay = "2m"'), /Only 6 of 7 attempts/],
  [{ group: 'network { port "a" {}; port "a" {} }' }, /Port label a already in use/],
  [{ group: 'network { port "a" { static = 1 }; port "b" { static = 1 } }' }, /already reserved by a/],
  [{ group: 'service { name = "a_b" }' }, /RFC 1123/],
  [{ group: 'service { address = "a"; address_mode = "host" }' }, /must be "auto" if address is set/],
  [{ group: `service { check { ${TCP} } }` }, /check requires a port/],
  [{ group: 'service { provider = "nomad"; check { type = "udp" } }' }, /must be one of http, tcp, grpc, script$/],
  [{ group: 'service { provider = "nomad" }', task: 'service {}' }, /Multiple service providers/],
  [{ group: 'network { port "http" {} }', task: 'service { port = "htp" }' }, /Did you mean "http"/],
  [{ group: 'task "t" { driver = "docker" }' }, /already has a task named "t"/],
  [{ driver: '' }, /^Group "g", task "t": Missing task driver$/],
  [{ task: 'resources { cpu = 1; cores = 1 }' }, /not both/],
  [{ task: 'resources { memory = 9 }' }, /minimum MemoryMB value is 10/],
  [{ task: 'kill_timeout = "20m"' }, /longer than the group's progress deadline/],
  [{ task: 'template { data = "a"; destination = "../../a" }' }, /escapes allocation directory/],
  [{ task: 'volume_mount { volume = "a"; destination = "/a" }' }, /undefined volume "a"/],
  [{ job: 'type = "batch"; periodic { cron = "0 25 * * *" }' }, /Invalid cron spec "0 25 \* \* \*": "25" is not/],
  [{ group: 'network { hostname = "a..b" }' }, /not a valid DNS name/],
  [{ group: `service { port = 80; check { ${TCP.replace('tcp', 'http')}; path = "/%zz" } }` }, /valid http path/],
  [
    { group: 'volume "v" { type = "host"; source = "v"; access_mode = "multi-node-multi-writer" }' },
    /cannot be mounted/,
  ],
  [{ job: 'type = "system"', group: 'volume "v" { type = "host"; source = "v"; per_alloc = true }' }, /per_alloc/],
  [{ task: 'artifact { source = "a"; options { checksum = "md5:abcd" } }' }, /must be 32 hexadecimal digits/],
  [{ task: 'artifact { source = "a"; options { checksum = "abcd" } }' }, /"type:value"/],
  [{ task: 'secret "a" { provider = "vault"; path = "p" }' }, /but no vault block/],
  [{ task: 'csi_plugin { id = "a"; type = "node"; mount_dir = "/local" }' }, /must not be inside mount_dir/],
  [{ group: 'service { name = "a" }; service { name = "a"; task = "t" }' }, /service is duplicate/],
])('refuses %j', (parts, message) => {
  expect(messages(parts)).toEqual([expect.stringMatching(message)]);
});

test.each([
  [{}],
  [{ group: 'count = 0' }],
  [{ group: 'service { name = "${NOMAD_META_name}"; port = 80 }' }],
  [{ group: 'network { port "a" { static = 1 }; port "b" { static = 1; host_network = "b" } }' }],
  [limited('attempts = 0')],
  [limited('attempts = 6; interval = "4m"; delay_function = "fibonacci"')],
  [{ task: 'template { data = "a"; destination = "../alloc/a" }' }],
  [{ task: 'service { port = 80; address_mode = "driver" }' }],
  [{ job: 'type = "sysbatch"', group: 'count = 2' }],
  [{ job: 'type = "system"', task: 'kill_timeout = "11m"' }],
  [{ job: 'periodic { enabled = false; crons = ["never"] }' }],
  [{ task: 'artifact { source = "a"; options { checksum = "sha256:${meta.sum}" } }' }],
  [{ group: `count = 2; volume "v" { ${CSI}; access_mode = "multi-node-single-writer"; read_only = true }` }],
])('accepts %j', (parts) => {
  expect(validateJob(jobWith(parts))).toEqual([]);
});

test.each([
  [{ group: 'count = 2; update { max_parallel = 3 }' }, /simultaneous replacement/],
  [{ task: 'resources { network {} }' }, /task network resources have been deprecated/],
  [{ job: 'type = "batch"; periodic { cron = "@daily" }' }, /Use crons instead/],
  [{ task: 'identity { name = "a"; aud = ["a", "b"]; ttl = "1h" }' }, /multiple audiences/],
  [{ task: 'identity { name = "vault_default"; aud = ["a"]; ttl = "1h" }' }, /no vault block/],
])('only warns of %j', (parts, message) => {
  expect(messages(parts)).toEqual([]);
  expect(messages(parts, 'warning')).toEqual([expect.stringMatching(message)]);
});

test.each([
  [{ job: 'type = "batch"; periodic { crons = ["0 22-2 * * *"] }' }, /22-2 matches nothing/],
  [{ task: 'restart { mode = "again" }' }, /Unsupported restart mode/],
  [{ group: 'service { identity { aud = ["a"]; change_mode = "reload" } }' }, /invalid change_mode/],
])('Nomad accepts %j, which cannot work', (parts, message) => {
  expect(messages(parts)).toEqual([]);
  expect(checkBeyondNomad(jobWith({ ...parts, driver: 'qemu' }))).toMatchObject([
    { message: expect.stringMatching(message) },
  ]);
});

test.each([
  ['dns', 'dns { servers = ["10.0.0.1"] }'],
  ['hostname', 'mode = "bridge"; hostname = "box"'],
])("warns that a raw_exec task does not get its group's %s", (setting, network) => {
  const warningsFor = (driver) =>
    checkBeyondNomad(jobWith({ group: `network { ${network} }`, driver })).filter(
      ({ severity }) => severity === 'warning',
    );
  expect(warningsFor('raw_exec')).toMatchObject([
    { message: expect.stringMatching(`^${setting} has no effect on task`) },
  ]);
  expect(warningsFor('exec')).toEqual([]);
});

test("warns of a key in a secret's config that its provider does not read", () => {
  const problemsWith = (config) =>
    checkBeyondNomad(
      jobWith({ task: `secret "s" { provider = "nomad"; path = "a"; config { ${config} } }`, driver: 'qemu' }),
    );
  expect(problemsWith('engine = "kv"')).toMatchObject([
    { severity: 'warning', message: expect.stringMatching(/^"engine" has no effect.*only "namespace"/) },
  ]);
  expect(problemsWith('namespace = "default"')).toEqual([]);
});

test.each([
  ['type = "grpc"', 'a grpc check'],
  ['type = "script"; command = "true"; task = "t"', 'a script check'],
  ['type = "tcp"; failures_before_critical = 2', 'failures_before_critical'],
])("a check with %s runs under Nomad's provider too, with a warning", (settings, what) => {
  const check = `check { ${settings}; interval = "5s"; timeout = "1s" }`;
  const parts = { group: `network { port "p" {} }; service { provider = "nomad"; port = "p"; ${check} }` };
  expect(messages(parts)).toEqual([]);
  expect(messages(parts, 'warning')).toEqual([expect.stringContaining(`Nomad would refuse ${what} under`)]);
});
