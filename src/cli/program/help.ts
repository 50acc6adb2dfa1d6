import { type Command, Help } from '@oclif/core';
import { GoStyleHelp } from './command-help.ts';
import { SHORT_FORMS } from './short-forms.ts';

/** In the order in which a newcomer needs them. */
const DAILY = ['init', 'run', 'status', 'logs', 'dashboard', 'plan', 'exec', 'stop'];

const FIRST_STEPS = [
  '$ nomadish init',
  '$ nomadish run example.nomad.hcl',
  '$ nomadish logs -f example',
  '',
  'The local cluster starts by itself. For another, set NOMAD_ADDR or add a context.',
  'For the flags and examples of any command: nomadish COMMAND -help',
];

/** oclif's help, with a first page that begins with the daily commands, and with the short forms. */
export class NomadishHelp extends Help {
  protected override CommandHelpClass = GoStyleHelp;

  protected override async showRootHelp(): Promise<void> {
    const isAtTop = (name: string): boolean => !name.includes(':');
    const others = [...SHORT_FORMS.keys(), ...this.sortedCommands.map(({ id }) => id).filter(isAtTop)];
    const topics = this.sortedTopics.filter(({ name }) => isAtTop(name));
    const sections = [
      this.wrap(this.config.pjson.description ?? ''),
      this.section('USAGE', '$ nomadish COMMAND [FLAGS] [ARGUMENTS]'),
      this.#commands('DAILY COMMANDS', DAILY),
      this.#commands('OTHER COMMANDS', others.filter((word) => !DAILY.includes(word)).sort()),
      this.formatTopics(topics),
      this.section('FIRST STEPS', FIRST_STEPS.join('\n')),
    ];
    this.log(sections.join('\n\n'));
  }

  protected override formatCommand(command: Command.Loadable): string {
    const [short] = [...SHORT_FORMS].find(([, id]) => id === command.id) ?? [];
    const page = super.formatCommand(command);
    return short ? `${page}\n\n${this.section('SHORT FORM', `$ nomadish ${short}`)}` : page;
  }

  #commands(title: string, words: readonly string[]): string {
    const rows = words.map((word) => [word, this.config.findCommand(SHORT_FORMS.get(word) ?? word)?.summary]);
    return this.section(title, this.renderList(rows, { indentation: 2, spacer: '\n' }));
  }
}
