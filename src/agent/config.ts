import type { LogLevel } from '../base/log.ts';
import { type Diagnostic, errorAt, hasErrors, inFileOrder, type SourceFile } from '../hcl/diagnostic.ts';
import { withDefaults } from '../jobspec/defaults.ts';
import type { Stored } from '../jobspec/fields.ts';
import { originOf } from '../jobspec/origins.ts';
import { checkFields } from '../jobspec/validate.ts';
import { error, under } from '../jobspec/validation/finding.ts';
import type { TokenLifetimes } from '../model/access/acl.ts';
import type { NodeChoices } from '../model/nodes/local-node.ts';
import type { MachineOptions } from '../runtime/machine.ts';
import type { TemplateAccess } from '../server/templates/access.ts';
import {
  type ConsulSettings,
  checkListener,
  consulSettings,
  type ListenerSettings,
  listenerSettings,
} from './config/listener.ts';
import { agentFile } from './config/schema.ts';
import { checkVaults, vaultSettingsOf } from './config/vault.ts';
import type { Sweeping } from './sweeper.ts';

export interface AgentConfig {
  readonly region: string;
  readonly tokenLifetimes: TokenLifetimes;
  readonly sharesHostAccess: boolean;
  readonly oidcIssuer: string | undefined;
  readonly templateAccess: TemplateAccess;
  readonly dataFolder: string | undefined;
  readonly listener: ListenerSettings;
  /** Undefined leaves the choice to the agent. */
  readonly httpPort: number | undefined;
  /** Undefined if it is turned off. */
  readonly consul: ConsulSettings | undefined;
  readonly logLevel: LogLevel;
  readonly sweeping: Sweeping;
  readonly firstNode: NodeChoices;
  readonly machine: Pick<
    MachineOptions,
    | 'dockerHost'
    | 'networkInterface'
    | 'hostNetworks'
    | 'hostVolumes'
    | 'reserved'
    | 'dynamicPorts'
    | 'artifacts'
    | 'vault'
  >;
}

export interface ConfigFile {
  /** Undefined if any diagnostic is an error. */
  readonly config: AgentConfig | undefined;
  readonly diagnostics: readonly Diagnostic[];
}

export const defaultConfig = (): AgentConfig => configOf(withDefaults(agentFile, {}));

export async function readConfig(file: SourceFile | undefined): Promise<ConfigFile> {
  if (!file) return { config: defaultConfig(), diagnostics: [] };
  // An agent without a file never needs the HCL reader.
  const [{ readDocument }, { decodeFile }] = await Promise.all([
    import('../hcl/document.ts'),
    import('../jobspec/decode-body.ts'),
  ]);
  const document = readDocument(file, { unknownNames: 'refuse' });
  const found = [...document.diagnostics];
  const draft = decodeFile(agentFile, document.body, (diagnostic) => found.push(diagnostic));
  const settings = withDefaults(agentFile, draft);
  const { minDynamicPort, maxDynamicPort } = settings.client;
  const problems = under(
    [],
    [
      ...checkFields(agentFile, settings),
      ...checkListener(settings),
      minDynamicPort > maxDynamicPort &&
        error('min_dynamic_port is above max_dynamic_port', 'client', 'minDynamicPort'),
      ...(settings.client.hostNetworks ?? []).map(
        ({ Name, CIDR, Interface }, at) =>
          !(CIDR || Interface) &&
          error(`host_network "${Name}" needs a cidr or an interface`, 'client', 'hostNetworks', at),
      ),
      ...(settings.client.hostVolumes ?? []).map(
        ({ Name }, at, all) =>
          all.findIndex((other) => other.Name === Name) < at &&
          error(`There is already a host_volume "${Name}"`, 'client', 'hostVolumes', at),
      ),
      ...checkVaults(settings.vaults),
      ...(settings.plugins ?? []).map(
        ({ name, config }, at) =>
          name !== 'docker' &&
          Boolean(config?.endpoint) &&
          error(`The ${name} plugin has no endpoint`, 'plugins', at, 'config', 'endpoint'),
      ),
    ],
  );
  found.push(...problems.map(({ path, message }) => errorAt(originOf(draft, path), 'Invalid setting', `${message}.`)));
  return { config: hasErrors(found) ? undefined : configOf(settings), diagnostics: inFileOrder(found) };
}

/** Whoever writes `acl { enabled }`, either way, gets Nomad's rule. */
const templateAccessUnder = (hasAcls: boolean | null): TemplateAccess =>
  hasAcls === null ? 'by-submitter' : hasAcls ? 'strict' : 'open';

function configOf({ client, server, ...file }: Stored<typeof agentFile>): AgentConfig {
  const firstNode = {
    Name: file.name,
    Datacenter: file.datacenter,
    NodeClass: client.nodeClass,
    NodePool: client.nodePool,
    Meta: client.meta,
    CPU: client.cpuMhz,
    MemoryMB: client.memoryMb,
  };
  return {
    region: file.region,
    tokenLifetimes: { shortest: file.acl.shortest, longest: file.acl.longest },
    sharesHostAccess: file.acl.sharesHostAccess,
    oidcIssuer: server.oidcIssuer || undefined,
    templateAccess: templateAccessUnder(file.acl.enabled),
    dataFolder: file.dataFolder || undefined,
    listener: listenerSettings(file),
    httpPort: file.ports.http ?? undefined,
    consul: consulSettings(file),
    logLevel: file.logLevel.toLowerCase() as LogLevel,
    sweeping: {
      retention: server,
      interval: server.sweepInterval,
      folders: {
        maxFolders: client.maxFolders,
        diskPercent: client.diskPercent,
        inodePercent: client.inodePercent,
        interval: client.collectionInterval,
      },
    },
    firstNode: Object.fromEntries(Object.entries(firstNode).filter(([, value]) => value)),
    machine: {
      dockerHost: file.plugins?.findLast(({ config }) => config?.endpoint)?.config?.endpoint,
      networkInterface: client.networkInterface || undefined,
      hostNetworks: client.hostNetworks ?? [],
      hostVolumes: (client.hostVolumes ?? []).map((volume) => ({ ID: '', ...volume })),
      reserved: client.reserved,
      dynamicPorts: { min: client.minDynamicPort, max: client.maxDynamicPort },
      artifacts: client.artifacts,
      vault: vaultSettingsOf(file.vaults),
    },
  };
}
