import type { VolumeFolders } from '../server/host-volumes/host-volumes.ts';
import type { Route } from './route.ts';
import { aclRoutes } from './routes/acl.ts';
import { type AgentIdentity, agentRoutes } from './routes/agent.ts';
import { agentLogRoutes } from './routes/agent-log.ts';
import { allocationRoutes } from './routes/allocations.ts';
import { csiPluginRoutes } from './routes/csi-plugins.ts';
import { deploymentRoutes } from './routes/deployments.ts';
import { evaluationRoutes } from './routes/evaluations.ts';
import { eventRoutes } from './routes/events.ts';
import { execRoutes } from './routes/exec.ts';
import { fileRoutes } from './routes/files.ts';
import { type FolderCollection, folderCollectionRoutes } from './routes/folder-collection.ts';
import { identityRoutes } from './routes/identities.ts';
import { jobStatusRoutes } from './routes/job-statuses.ts';
import { jobSteeringRoutes } from './routes/job-steering.ts';
import { jobRoutes } from './routes/jobs.ts';
import { launchRoutes } from './routes/launches.ts';
import { type ClusterControl, localClusterRoutes } from './routes/local-cluster.ts';
import { metricRoutes } from './routes/metrics.ts';
import { namespaceRoutes } from './routes/namespaces.ts';
import { nodePoolRoutes } from './routes/node-pools.ts';
import { nodeRoutes } from './routes/nodes.ts';
import { operatorRoutes } from './routes/operator.ts';
import { scalingPolicyRoutes } from './routes/scaling-policies.ts';
import { searchRoutes } from './routes/search.ts';
import { serviceRoutes } from './routes/services.ts';
import { snapshotRoutes } from './routes/snapshots.ts';
import { systemRoutes } from './routes/system.ts';
import { variableRoutes } from './routes/variables.ts';
import { volumeRoutes } from './routes/volumes.ts';

export const allRoutes = (
  identity: AgentIdentity,
  control: ClusterControl,
  folders: FolderCollection,
  volumeFolders: VolumeFolders,
): Route[] => [
  ...jobRoutes,
  ...jobSteeringRoutes,
  ...jobStatusRoutes,
  ...scalingPolicyRoutes,
  ...launchRoutes,
  ...systemRoutes,
  ...allocationRoutes,
  ...fileRoutes,
  ...execRoutes,
  ...evaluationRoutes,
  ...deploymentRoutes,
  ...nodeRoutes,
  ...namespaceRoutes,
  ...nodePoolRoutes,
  ...operatorRoutes,
  ...snapshotRoutes(control),
  ...serviceRoutes,
  ...variableRoutes,
  ...aclRoutes,
  ...identityRoutes,
  ...volumeRoutes(volumeFolders),
  ...csiPluginRoutes,
  ...eventRoutes,
  ...searchRoutes,
  ...folderCollectionRoutes(folders),
  ...metricRoutes(identity.name),
  ...agentRoutes(identity),
  ...agentLogRoutes,
  ...localClusterRoutes(control),
];
