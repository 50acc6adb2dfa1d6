// Writes docs/commands.md from oclif's manifest, so that the manual says what `-help` says.

import { readFileSync, writeFileSync } from 'node:fs';

/** A flag that this many commands explain in the same words is explained once. */
const SHARED_FROM = 5;

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { topics } = readJson('package.json').oclif;
const commands = Object.values(readJson('oclif.manifest.json').commands).filter(({ hidden }) => !hidden);

const code = (text) => `\`${text}\``;
const nameOf = ({ id }) => id.replaceAll(':', ' ');
const topicOf = ({ id }) => (id.includes(':') ? id.split(':')[0] : undefined);
const flagsOf = ({ flags }) => Object.values(flags).filter(({ hidden }) => !hidden);

/** Help is plain text but for its backticks, so nothing else in it may turn into Markdown. */
const prose = (text) => text.replace(/`[^`]*`|[\\*<[$~]/g, (found) => (found.length > 1 ? found : `\\${found}`));

/** As `GoStyleHelp` writes it. */
function labelOf(flag) {
  const names = [...new Set([flag.char, flag.name, ...(flag.aliases ?? [])])]
    .flatMap((name) => (name ? `-${name}` : []))
    .join(', ');
  if (flag.type === 'boolean') return flag.allowNo ? `${names}[=false]` : names;
  return `${names}=${flag.helpValue ?? 'VALUE'}${flag.multiple ? '...' : ''}`;
}

function flagLine(flag) {
  const notes = [
    flag.required && 'required',
    flag.options?.join(', '),
    flag.type === 'option' && flag.default !== undefined && `default: ${flag.default}`,
    flag.env && code(flag.env),
  ].filter(Boolean);
  return `- ${code(labelOf(flag))}: ${prose(flag.summary)}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
}

/** The lines of those flags that are repeated often enough. */
function sharedLines(isWanted) {
  const lines = commands.flatMap(flagsOf).filter(isWanted).map(flagLine);
  return [...new Set(lines)].filter((line) => lines.filter((other) => other === line).length >= SHARED_FROM);
}

const general = sharedLines(({ helpGroup }) => helpGroup);
const common = sharedLines(({ helpGroup }) => !helpGroup).sort();

function usageOf(command) {
  if (command.usage) return command.usage;
  const args = Object.values(command.args).map(({ name, required }) => (required ? name : `[${name}]`).toUpperCase());
  return [nameOf(command), ...args].join(' ') + (command.strict === false && args.length > 0 ? '...' : '');
}

function entryOf(command) {
  const flags = flagsOf(command).filter((flag) => !general.includes(flagLine(flag)));
  const isCommon = (flag) => common.includes(flagLine(flag));
  const named = flags.filter(isCommon).map(({ name }) => code(`-${name}`));
  const lines = [
    ...Object.values(command.args).map(
      ({ name, description }) => `- ${code(name.toUpperCase())}: ${prose(description)}`,
    ),
    ...flags.filter((flag) => !isCommon(flag)).map(flagLine),
    ...(named.length > 0 ? [`- [Common](#common-flags): ${named.join(', ')}`] : []),
  ];
  const about = prose([`${command.summary}.`, command.description ?? []].flat().join(' '));
  return [`### ${code(usageOf(command))}`, about, lines.join('\n')].filter(Boolean);
}

const sections = [...new Set(commands.flatMap((command) => topicOf(command) ?? []))].map((topic) => ({
  title: topic,
  about: topics[topic].description,
  members: commands.filter((command) => topicOf(command) === topic),
}));
sections.push({ title: 'Others', about: 'Commands of one word', members: commands.filter((each) => !topicOf(each)) });

const contents = sections.map(({ title, about, members }) => {
  const names = members.map((command) => nameOf(command).replace(`${title} `, ''));
  return `| [${title}](#${title.toLowerCase()}) | ${about} | ${names.join(', ')} |`;
});

const paragraphs = [
  '<!-- Written by "npm run manifest". Change the help in src/commands instead. -->',
  '# Commands',
  'Flags take one dash or two. `nomadish COMMAND -help` adds examples, and the daily commands have [short forms](daily-loop.md#short-forms).',
  ['| Topic | For | Commands |', '| --- | --- | --- |', ...contents].join('\n'),
  '## General flags',
  'Every command takes the first two, and those that talk to [a cluster](real-clusters.md) take the rest.',
  general.join('\n'),
  '## Common flags',
  'A command that has one of these only names it.',
  common.join('\n'),
  ...sections.flatMap(({ title, members }) => [`## ${title}`, ...members.flatMap(entryOf)]),
];
writeFileSync('docs/commands.md', `${paragraphs.join('\n\n')}\n`);
