import { LOCAL_ROUTES } from '../../model/cluster/local-cluster.ts';
import type { Site, SiteAdditions } from '../../model/nodes/site.ts';
import type { Api } from '../api/api.ts';
import { asOwner } from './local-nodes.ts';

/** The site is the same in every region, and the one that a job names may be yet to be added. */
const ANY_REGION = { region: 'global' };

export const readSite = async (api: Api): Promise<Site> => (await asOwner(api)).get(`${LOCAL_ROUTES}/site`, ANY_REGION);

/** Adds all or nothing, and resolves once the new nodes are ready. */
export const addToSite = async (api: Api, additions: SiteAdditions): Promise<Site> =>
  (await asOwner(api)).put(`${LOCAL_ROUTES}/site`, additions, ANY_REGION);
