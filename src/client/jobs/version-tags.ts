import { type Api, route } from '../api/api.ts';
import type { JobName } from './job-report.ts';

export interface Tagging {
  readonly name: string;
  readonly description: string | undefined;
  readonly version: number;
}

const routeOf = ({ ID }: JobName, name: string): string => route`/v1/job/${ID}/versions/${name}/tag`;

export const tagVersion = (api: Api, job: JobName, { name, description, version }: Tagging): Promise<unknown> =>
  api.put(routeOf(job, name), { Version: version, Description: description }, { namespace: job.Namespace });

export const untagVersion = (api: Api, job: JobName, name: string): Promise<unknown> =>
  api.delete(routeOf(job, name), { namespace: job.Namespace });
