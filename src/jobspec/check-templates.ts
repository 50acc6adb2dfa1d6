import { TemplateError } from '../template/error.ts';
import { UNSUPPORTED } from '../template/functions/table.ts';
import { parseTemplate } from '../template/parse.ts';
import type { Problem } from './problem.ts';
import type { Task } from './types.ts';
import { error, inEach, warning } from './validation/finding.ts';

/** Nomad first reads a template's `data` on the node, so that a typo there costs a failed allocation. */
export const checkTemplates = (task: Task): Problem[] =>
  inEach(task, 'Templates', ({ EmbeddedTmpl, DestPath, LeftDelim, RightDelim }) => {
    const subject = `The template "${DestPath}" of task "${task.Name}"`;
    try {
      const { functions } = parseTemplate(EmbeddedTmpl, { left: LeftDelim, right: RightDelim });
      return UNSUPPORTED.filter((name) => functions.has(name)).map((name) =>
        warning(`${subject} calls ${name}, which the local cluster does not support`, 'EmbeddedTmpl'),
      );
    } catch (fault) {
      if (!(fault instanceof TemplateError)) throw fault;
      return [
        error(
          `${subject} has an error on its line ${fault.line}, column ${fault.column}: ${fault.message}`,
          'EmbeddedTmpl',
        ),
      ];
    }
  });
