import type { Template } from '../../jobspec/types.ts';
import type { StringMap } from '../../model/record.ts';
import type { Missing } from '../../template/missing.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { missingForTemplate } from '../task/events.ts';
import { type Memo, memoOf } from '../task/memo.ts';
import { digestNow, type Lookups } from './inputs.ts';
import { type Rendering, renderFile } from './render-file.ts';

interface Entry extends Rendering {
  /** The file has changed under a running task, which has yet to be told. */
  readonly isNews: boolean;
}

/** How each of a task's templates stands. It is kept on disk, so that the next agent renders nothing anew for nothing. */
export class Renderings {
  readonly templates: readonly Template[];
  readonly #context: TaskContext;
  readonly #memo: Memo<Record<number, Entry>>;
  /** In the order of the templates. */
  readonly #entries: Record<number, Entry>;

  constructor(context: TaskContext) {
    this.templates = context.task.Templates ?? [];
    this.#context = context;
    this.#memo = memoOf(context, 'templates');
    this.#entries = this.#memo.read() ?? {};
  }

  get environment(): StringMap {
    return Object.assign({}, ...this.templates.map((template) => this.#entryOf(template)?.output?.environment));
  }

  /** A file from an earlier run will not do while its replacement is on its way. */
  get areAllWritten(): boolean {
    const entries = this.templates.map((template) => this.#entryOf(template));
    return entries.every((entry) => entry?.output && !entry.missing.some(({ isOnItsWay }) => isOnItsWay));
  }

  get news(): Template[] {
    return this.templates.filter((template) => this.#entryOf(template)?.isNews);
  }

  /** Undefined if the template is up to date. Otherwise it tells one state of its inputs from another. */
  changeOf(template: Template, lookups: Lookups): string | undefined {
    const entry = this.#entryOf(template);
    if (!entry) return 'never rendered';
    if (template.Once && entry.output) return undefined;
    const digest = digestNow(entry.inputs, lookups);
    return digest === entry.inputs.digest ? undefined : digest;
  }

  changes(lookups: Lookups): Map<Template, string | undefined> {
    return new Map(this.templates.map((template) => [template, this.changeOf(template, lookups)]));
  }

  /** With `afresh`, the file is written even if it should hold the same already. */
  render(template: Template, lookups: Lookups, { afresh = false } = {}): void {
    const before = this.#entryOf(template);
    const rendered = renderFile(template, this.#context, lookups, afresh ? undefined : before?.output);
    const output = rendered.output ?? before?.output;
    const isNews = Boolean(before?.isNews) || output?.digest !== before?.output?.digest;
    this.#entries[this.templates.indexOf(template)] = { ...rendered, output, isNews };
    this.#memo.write(this.#entries);
    this.#tellOfMissing(template, rendered.missing, before?.missing ?? []);
  }

  /** The task has been told, or is about to start. */
  clearNews(): void {
    if (this.news.length === 0) return;
    for (const [index, entry] of Object.entries(this.#entries))
      this.#entries[Number(index)] = { ...entry, isNews: false };
    this.#memo.write(this.#entries);
  }

  #tellOfMissing({ DestPath }: Template, missing: readonly Missing[], before: readonly Missing[]): void {
    if (missing.some(({ isOnItsWay }) => isOnItsWay)) return;
    if (missing.length === 0 || JSON.stringify(missing) === JSON.stringify(before)) return;
    this.#context.emit(missingForTemplate(DestPath, missing));
  }

  #entryOf(template: Template): Entry | undefined {
    return this.#entries[this.templates.indexOf(template)];
  }
}
