// What renders here and fails in Nomad, as far as the text alone shows it. A local run should be a fair rehearsal.

import { TemplateError } from './error.ts';
import type { Body, Command, Pipeline, Template, Term } from './syntax.ts';

/** Go has several kinds of integer, list and map, where these templates have one of each. */
const MISMATCHES = [
  {
    from: ['add', 'subtract', 'multiply', 'divide', 'modulo', 'parseInt', 'sprig_add', 'sprig_sub', 'sprig_mul'],
    to: ['indent', 'sprig_indent', 'sprig_nindent', 'sprig_repeat'],
    advice: 'pass it through sprig_int',
  },
  { from: ['sprig_list'], to: ['join'], advice: 'use sprig_join' },
  { from: ['parseYAML'], to: ['toJSON', 'toJSONPretty'], advice: 'a map from YAML cannot be written as JSON' },
];

const UNGUARDED = 'nomadVar gives nil at first, even if the variable exists; read its items inside `with`';

export function pitfallsInNomad({ text, body, definitions }: Template): TemplateError[] {
  const found = new Map<string, TemplateError>();
  /** The function that last gave each variable its value. */
  const makers = new Map<string, string | undefined>();

  function report(message: string, { at }: Term): void {
    if (!found.has(message)) found.set(message, new TemplateError(message, text, at));
  }

  function makerOf(term: Term | undefined): string | undefined {
    if (term?.kind === 'group') return makerOf(term.pipeline.commands.at(-1)?.head);
    if (term?.kind === 'variable') return makers.get(term.name);
    return term?.kind === 'function' ? term.name : undefined;
  }

  function visitTerm(term: Term, isGuarded: boolean): void {
    if (term.kind === 'group') visitPipeline(term.pipeline, isGuarded);
    if (term.kind !== 'field') return;
    let owner = term.of;
    while (owner.kind === 'field') owner = owner.of;
    if (!isGuarded && makerOf(owner) === 'nomadVar') report(UNGUARDED, term);
    visitTerm(owner, isGuarded);
  }

  function visitCommand({ head, operands }: Command, piped: Term | undefined, isGuarded: boolean): void {
    const name = head.kind === 'function' ? head.name : '';
    const given = [...operands, piped].map(makerOf);
    if (name === 'executeTemplate') report('executeTemplate is disabled unless the client allows it', head);
    if (name === 'index' && !isGuarded && given[0] === 'nomadVar') report(UNGUARDED, head);
    for (const { from, to, advice } of MISMATCHES) {
      const maker = to.includes(name) && from.find((each) => given.includes(each));
      if (maker) report(`${name} does not take what ${maker} gives; ${advice}`, head);
    }
    for (const term of [head, ...operands]) visitTerm(term, isGuarded || name === 'and' || name === 'or');
  }

  function visitPipeline({ commands, variables }: Pipeline, isGuarded: boolean): void {
    for (const [at, command] of commands.entries()) visitCommand(command, commands[at - 1]?.head, isGuarded);
    for (const name of variables) makers.set(name, makerOf(commands.at(-1)?.head));
  }

  /** Any block counts as a guard, since its condition may be what waits for the variable. */
  function visitBody(statements: Body, isGuarded: boolean): void {
    for (const statement of statements) {
      if ('pipeline' in statement && statement.pipeline) visitPipeline(statement.pipeline, isGuarded);
      if (!('body' in statement)) continue;
      // A range's variables hold the parts of its value.
      if (statement.kind === 'range') for (const name of statement.pipeline.variables) makers.delete(name);
      visitBody([...statement.body, ...statement.otherwise], true);
    }
  }

  visitBody(body, false);
  for (const definition of definitions.values()) visitBody(definition, true);
  return [...found.values()];
}
