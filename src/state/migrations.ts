/**
 * The steps from an empty file to today's format. `user_version` counts those that a file has had.
 * A released step never changes: a new format is a new step.
 *
 * Each table holds records as JSON in `body`. The other columns repeat the parts that queries need.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE table_indexes (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
  CREATE TABLE settings (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
  CREATE TABLE local_nodes (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
  CREATE TABLE namespaces (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
  CREATE TABLE node_pools (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
  CREATE TABLE nodes (key TEXT PRIMARY KEY, draining INTEGER NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE TABLE host_volumes (key TEXT PRIMARY KEY, node TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE TABLE csi_volumes (key TEXT PRIMARY KEY, namespace TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE TABLE csi_claims (
    key TEXT PRIMARY KEY, volume TEXT NOT NULL, allocation TEXT NOT NULL, node TEXT NOT NULL, stage TEXT NOT NULL,
    create_index INTEGER NOT NULL, body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX csi_claims_by_volume ON csi_claims (volume, create_index);
  CREATE INDEX csi_claims_by_allocation ON csi_claims (allocation);
  CREATE INDEX csi_claims_by_stage ON csi_claims (stage);
  CREATE TABLE volume_claims (key TEXT PRIMARY KEY, job TEXT NOT NULL, volume TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE INDEX volume_claims_by_job ON volume_claims (job);

  CREATE TABLE jobs (
    key TEXT PRIMARY KEY, namespace TEXT NOT NULL, type TEXT NOT NULL, parent TEXT NOT NULL,
    dispatch_token TEXT NOT NULL, dead INTEGER NOT NULL, scales INTEGER NOT NULL, changed_ms INTEGER NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX jobs_by_type ON jobs (type, dead, parent);
  CREATE INDEX jobs_by_scaling ON jobs (scales);
  CREATE INDEX jobs_by_parent ON jobs (parent, dead);
  CREATE INDEX jobs_by_dispatch_token ON jobs (parent, dispatch_token);
  CREATE INDEX jobs_by_age ON jobs (dead, changed_ms);
  CREATE TABLE launches (key TEXT PRIMARY KEY, due_ms INTEGER NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE TABLE job_summaries (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
  CREATE TABLE scaling_logs (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
  CREATE TABLE job_versions (key TEXT PRIMARY KEY, job TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE INDEX job_versions_by_job ON job_versions (job);
  CREATE TABLE job_submissions (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;

  CREATE TABLE allocations (
    key TEXT PRIMARY KEY, namespace TEXT NOT NULL, job TEXT NOT NULL, job_version TEXT NOT NULL, node TEXT NOT NULL,
    evaluation TEXT NOT NULL, deployment TEXT NOT NULL, wanted INTEGER NOT NULL, ended INTEGER NOT NULL,
    waiting INTEGER NOT NULL, changed_ms INTEGER NOT NULL, body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX allocations_by_job ON allocations (job, ended, wanted, key);
  CREATE INDEX allocations_by_job_version ON allocations (job_version);
  CREATE INDEX allocations_by_node ON allocations (node, ended, key);
  CREATE INDEX allocations_by_evaluation ON allocations (evaluation);
  CREATE INDEX allocations_by_deployment ON allocations (deployment, key);
  CREATE INDEX allocations_by_waiting ON allocations (waiting, key);
  CREATE INDEX allocations_by_ending ON allocations (ended, wanted, key);
  CREATE INDEX allocations_by_age ON allocations (ended, changed_ms);

  CREATE TABLE evaluations (
    key TEXT PRIMARY KEY, namespace TEXT NOT NULL, job TEXT NOT NULL, status TEXT NOT NULL, due_ms INTEGER NOT NULL,
    priority INTEGER NOT NULL, create_index INTEGER NOT NULL, changed_ms INTEGER NOT NULL, body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX evaluations_by_job ON evaluations (job, status);
  CREATE INDEX evaluations_in_turn ON evaluations (status, priority DESC, create_index);
  CREATE INDEX evaluations_by_age ON evaluations (changed_ms);

  CREATE TABLE deployments (
    key TEXT PRIMARY KEY, namespace TEXT NOT NULL, job TEXT NOT NULL, active INTEGER NOT NULL,
    create_index INTEGER NOT NULL, changed_ms INTEGER NOT NULL, body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX deployments_by_job ON deployments (job, create_index);
  CREATE INDEX deployments_by_activity ON deployments (active, changed_ms);

  CREATE TABLE services (
    key TEXT PRIMARY KEY, namespace TEXT NOT NULL, name TEXT NOT NULL, job TEXT NOT NULL, allocation TEXT NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX services_by_name ON services (name, namespace);
  CREATE INDEX services_by_allocation ON services (allocation);

  CREATE TABLE acl_policies (key TEXT PRIMARY KEY, namespace TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE TABLE acl_roles (key TEXT PRIMARY KEY, name TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE TABLE acl_tokens (
    key TEXT PRIMARY KEY, secret_digest TEXT NOT NULL, expires_ms INTEGER NOT NULL, body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX acl_tokens_by_secret ON acl_tokens (secret_digest);
  CREATE INDEX acl_tokens_by_expiry ON acl_tokens (expires_ms);

  CREATE TABLE variables (key TEXT PRIMARY KEY, namespace TEXT NOT NULL, path TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE INDEX variables_by_path ON variables (namespace, path);
  `,
];
