import { messageOf } from '../../base/errors.ts';
import type { Template } from '../../jobspec/types.ts';
import type { StringMap } from '../../model/record.ts';
import { bytesOf } from '../../template/bytes.ts';
import { parseEnvFile } from '../../template/env-file.ts';
import { TemplateError } from '../../template/error.ts';
import type { Missing } from '../../template/missing.ts';
import { parseTemplate } from '../../template/parse.ts';
import { renderTemplate } from '../../template/render.ts';
import type { TemplateSource } from '../../template/source.ts';
import { type Owner, writeWithin } from '../confined.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { hostPathOf } from '../task/paths.ts';
import { StartFailure } from '../task/start-failure.ts';
import { ownerOf } from '../task/user.ts';
import { digestOf, type Inputs, type Lookups, recording, unpredictable } from './inputs.ts';
import { withoutSecrets } from './redact.ts';
import { readTaskFile } from './surroundings.ts';

/** What a template's file holds. */
export interface Output {
  readonly digest: string;
  readonly environment?: StringMap;
}

export interface Rendering {
  readonly inputs: Inputs;
  /** While something is missing, this is the last that was whole, if any was. */
  readonly output: Output | undefined;
  readonly missing: readonly Missing[];
}

/** Renders a template, and writes its file unless that would change nothing. Throws a `StartFailure`. */
export function renderFile(template: Template, context: TaskContext, all: Lookups, last?: Output): Rendering {
  const { lookups, inputs, answers } = recording(all);
  let isRendered = false;
  try {
    const parsed = parseTemplate(textOf(template, context), { left: template.LeftDelim, right: template.RightDelim });
    const source = {
      ...lookups,
      now: () => context.machine.clock.now(),
      random: unpredictable,
      environment: environmentOf(context, lookups),
      namespace: context.allocation.Namespace,
    };
    const result = renderTemplate(parsed, source, { errorOnMissingKey: template.ErrMissingKey });
    if (result.kind === 'waiting') return { inputs: inputs(), output: last, missing: result.missing };
    isRendered = true;
    const output = {
      digest: digestOf(result.text),
      ...(template.Envvars && { environment: parseEnvFile(result.text) }),
    };
    if (output.digest !== last?.digest) {
      const making = { mode: Number.parseInt(template.Perms, 8), owner: ownerOfFile(template, context) };
      writeWithin(context.folders.root, hostPathOf(template.DestPath, context), bytesOf(result.text), making);
    }
    return { inputs: inputs(), output, missing: [] };
  } catch (error) {
    const cause = withoutSecrets(messageOf(error), answers());
    const place = error instanceof TemplateError && !isRendered ? ` at line ${error.line}` : '';
    throw new StartFailure('setup', `template ${JSON.stringify(template.DestPath)} failed${place}: ${cause}`, {
      mayPass: true,
    });
  }
}

/** A template that prints the Vault token is rendered again for a new one. */
function environmentOf(context: TaskContext, lookups: Lookups): TemplateSource['environment'] {
  const variables = context.variables();
  return {
    get(name) {
      if (name === 'VAULT_TOKEN') lookups.vaultToken();
      return variables.get(name);
    },
  };
}

function textOf({ SourcePath, EmbeddedTmpl }: Template, context: TaskContext): string {
  const text = EmbeddedTmpl || readTaskFile(SourcePath, context);
  if (text !== undefined) return text;
  throw new Error(`its source ${JSON.stringify(SourcePath)} is not in the task's folder, where an artifact can put it`);
}

function ownerOfFile({ Uid, Gid }: Template, { task }: TaskContext): Owner {
  const user = ownerOf(task);
  return { uid: Uid ?? user?.uid ?? -1, gid: Gid ?? user?.gid ?? -1 };
}
