import type { Stored, Written } from './fields.ts';
import type { connect } from './schema/connect.ts';
import type { identity } from './schema/credentials.ts';
import type { gateway } from './schema/gateway.ts';
import type { group } from './schema/group.ts';
import type { job } from './schema/job.ts';
import type { periodic } from './schema/launch.ts';
import type { network, port } from './schema/network.ts';
import type { affinity, constraint, spread } from './schema/placement.ts';
import type { migrate, reschedule, restart, update } from './schema/policies.ts';
import type { resources } from './schema/resources.ts';
import type { check, service } from './schema/service.ts';
import type { volume, volumeMount } from './schema/storage.ts';
import type { lifecycle, task } from './schema/task.ts';
import type { artifact, template } from './schema/task-files.ts';

/** A job as its author wrote it, and as `job run -output` prints it. What is unset is null, or Nomad's zero for it. */
export type WrittenJob = Written<typeof job>;
export type WrittenGroup = Written<typeof group>;
export type WrittenTask = Written<typeof task>;
export type WrittenService = Written<typeof service>;

/** A job with its defaults, as the API returns it. An empty list or map is null, but for groups and tasks. */
export type Job = Stored<typeof job>;
export type TaskGroup = Stored<typeof group>;
export type Task = Stored<typeof task>;
export type Lifecycle = Stored<typeof lifecycle>;
export type Service = Stored<typeof service>;
export type Check = Stored<typeof check>;
export type Connect = Stored<typeof connect>;
export type Gateway = Stored<typeof gateway>;
export type Periodic = Stored<typeof periodic>;
export type Constraint = Stored<typeof constraint>;
export type Affinity = Stored<typeof affinity>;
export type Spread = Stored<typeof spread>;
export type Network = Stored<typeof network>;
export type Port = Stored<typeof port>;
export type Resources = Stored<typeof resources>;
export type RestartPolicy = Stored<typeof restart>;
export type ReschedulePolicy = Stored<typeof reschedule>;
export type UpdateStrategy = Stored<typeof update>;
export type MigrateStrategy = Stored<typeof migrate>;
export type Template = Stored<typeof template>;
export type Artifact = Stored<typeof artifact>;
export type Volume = Stored<typeof volume>;
export type VolumeMount = Stored<typeof volumeMount>;
export type Identity = Stored<typeof identity>;

export type JobType = Job['Type'];
export type Secret = NonNullable<Task['Secrets']>[number];
