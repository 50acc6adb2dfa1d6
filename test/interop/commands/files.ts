import { shellTask } from '../../support/cluster.ts';

const job = (id: string, top: string, group: string) => `job "${id}" {\n${top}\ngroup "app" {\n${group}\n}\n}`;
const batch = (id: string, top: string) => job(id, `type = "batch"\n${top}`, shellTask('main', 'true'));

const GREETING = 'action "greet" {\ncommand = "/bin/echo"\nargs = ["greetings"]\n}';

const web = job(
  'web',
  'update {\nmin_healthy_time = "10ms"\ncanary = 1\n}',
  `scaling { max = 5 }
  count = 1
  network {\nport "http" {}\n}
  service {\nname = "web"\nprovider = "nomad"\nport = "http"\n}
  ${shellTask('main', "trap '' HUP; echo hello; exec sleep 600", `${GREETING}\nenv { RELEASE = var.release }`)}`,
);

const volume = (name: string, more: string) => `type = "host"\nname = "${name}"\n${more}
  capability {\naccess_mode = "single-node-writer"\nattachment_mode = "file-system"\n}`;

/** By name, in the folder where the tour runs. */
export const filesFor = (folder: string, nodeId: string) => ({
  'web.hcl': `variable "release" { default = "1" }\n${web}`,
  'report.hcl': batch('report', 'parameterized { meta_optional = ["day"] }'),
  'yearly.hcl': batch('yearly', 'periodic { crons = ["@yearly"] }'),
  'picky.hcl': batch('picky', 'datacenters = ["nowhere"]'),
  'keeper.hcl': job(
    'keeper',
    'update { min_healthy_time = "10ms" }',
    `volume "v" {\ntype = "host"\nsource = "data"\nsticky = true\n}\n${shellTask('main', 'exec sleep 600')}`,
  ),
  'plugin.hcl': job(
    'plugin',
    'datacenters = ["nowhere"]',
    'task "main" {\ndriver = "docker"\nconfig { image = "none" }\ncsi_plugin {\nid = "disks"\ntype = "monolith"\n}\n}',
  ),
  'data.hcl': volume('data', 'plugin_id = "mkdir"'),
  'given.hcl': volume('given', `node_id = "${nodeId}"\nhost_path = "${folder}/given"`),
  'pool.hcl': 'node_pool "edge" {}',
  'policy.hcl': 'namespace "default" { policy = "read" }',
  'quota.hcl': 'name = "q"',
  'empty.json': '{}',
});
