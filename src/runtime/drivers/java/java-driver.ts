import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decodeJavaConfig, type JavaConfig } from '../../../jobspec/drivers/exec.ts';
import type { StringMap } from '../../../model/record.ts';
import { readText } from '../../files.ts';
import type { Driver, DriverHealth } from '../driver.ts';
import { type SandboxHost, sandboxDriver } from '../exec/sandbox-driver.ts';
import { findOnPath } from '../raw-exec/find-program.ts';

interface Java {
  readonly home: string;
  readonly program: string;
  readonly attributes: StringMap;
}

/** Runs the host's Java in the sandbox of `exec`. */
export function javaDriver(host: SandboxHost): Driver {
  const java = findJava(host.environment);
  const description = "Cannot find a Java runtime in the agent's JAVA_HOME or on its PATH";
  const health: DriverHealth = java
    ? { ...host.health, attributes: { ...host.health.attributes, ...java.attributes } }
    : { state: 'undetected', description };
  return sandboxDriver(
    { ...host, health },
    {
      tools: java ? [java.home] : [],
      configOf: ({ config }) => decodeJavaConfig(config),
      programOf: ({ config }) => ({ program: java?.program ?? 'java', args: argumentsOf(decodeJavaConfig(config)) }),
    },
  );
}

const argumentsOf = (config: JavaConfig): string[] => [
  ...config.jvm_options,
  ...(config.class_path ? ['-cp', config.class_path] : []),
  ...(config.jar_path ? ['-jar', config.jar_path] : []),
  ...(config.class ? [config.class] : []),
  ...config.args,
];

/** A runtime describes itself in its `release` file. To ask `java -version` would slow every start of the agent. */
function findJava({ JAVA_HOME, PATH = '' }: SandboxHost['environment']): Java | undefined {
  const found = (JAVA_HOME && findOnPath('java', join(JAVA_HOME, 'bin'))) || findOnPath('java', PATH);
  if (!found) return undefined;
  const program = realpathSync(found);
  // Java 8 has its runtime in a folder of the kit.
  const home = dirname(dirname(program)).replace(/\/jre$/, '');
  const release = readText(join(home, 'release')) ?? '';
  const entry = (key: string): string | undefined => new RegExp(`^${key}="(.*)"`, 'm').exec(release)?.[1];
  const version = entry('JAVA_VERSION');
  if (!version) return undefined;
  const runtime = `${entry('IMPLEMENTOR') ?? 'Java'} (build ${entry('JAVA_RUNTIME_VERSION') ?? version})`;
  return { home, program, attributes: { version, runtime, vm: entry('JVM_VARIANT') ?? runtime } };
}
