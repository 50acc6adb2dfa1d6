import { TemplateError } from '../template/error.ts';
import { LOOK_UPS, UNSUPPORTED } from '../template/functions/table.ts';
import { vault } from '../template/functions/vault.ts';
import { pitfallsInNomad } from '../template/nomad-pitfalls.ts';
import { parseTemplate } from '../template/parse.ts';
import { dockerConfig } from './drivers/docker.ts';
import { readConfig } from './drivers/settings.ts';
import type { Problem } from './problem.ts';
import type { Task, Template } from './types.ts';
import { error, inEach, warning } from './validation/finding.ts';

const STALE_MOUNT =
  'is mounted as a single file, so the container keeps its first text until it restarts. ' +
  'Mount its folder instead, or use change_mode = "restart"';

/** Nomad first reads a template's `data` on the node, so that a typo there costs a failed allocation. */
export const checkTemplates = (task: Task): Problem[] =>
  inEach(task, 'Templates', (template) => {
    const subject = `The template "${template.DestPath}" of task "${task.Name}"`;
    try {
      const parsed = parseTemplate(template.EmbeddedTmpl, { left: template.LeftDelim, right: template.RightDelim });
      const mayChange = !template.Once && LOOK_UPS.some((name) => parsed.functions.has(name));
      return [
        ...UNSUPPORTED.filter((name) => parsed.functions.has(name)).map((name) =>
          warning(`${subject} calls ${name}, which the local cluster does not support`, 'EmbeddedTmpl'),
        ),
        ...pitfallsInNomad(parsed).map((pitfall) =>
          warning(`${subject} would fail in Nomad ${placed(pitfall)}`, 'EmbeddedTmpl'),
        ),
        !task.Vault &&
          Object.keys(vault).some((name) => parsed.functions.has(name)) &&
          warning(`${subject} reads from Vault, which in Nomad takes a vault block`, 'EmbeddedTmpl'),
        mayChange &&
          template.ChangeMode !== 'restart' &&
          isMountedAlone(template, task) &&
          warning(`${subject} ${STALE_MOUNT}`, 'ChangeMode'),
      ];
    } catch (fault) {
      if (!(fault instanceof TemplateError)) throw fault;
      return [error(`${subject} has an error ${placed(fault)}`, 'EmbeddedTmpl')];
    }
  });

const placed = ({ line, column, message }: TemplateError): string =>
  `on its line ${line}, column ${column}: ${message}`;

/** A render puts a new file in the old one's place, and a bind mount holds on to the old one. */
function isMountedAlone({ DestPath }: Template, { Driver, Config }: Task): boolean {
  if (Driver !== 'docker' && Driver !== 'podman') return false;
  const { volumes, mount, mounts } = readConfig(dockerConfig, Config).value;
  const sources = [
    ...volumes.map((volume) => volume.split(':')[0] ?? ''),
    ...[...mount, ...mounts].flatMap(({ type, source }) => (type === 'bind' ? source : [])),
  ];
  return sources.map(fromTaskFolder).includes(fromTaskFolder(DestPath));
}

const fromTaskFolder = (path: string): string =>
  path
    .replace(/^\$\{NOMAD_TASK_DIR\}/, 'local')
    .replace(/^\$\{NOMAD_SECRETS_DIR\}/, 'secrets')
    .replace(/^\.?\//, '');
