// The library reads the structure. What a scalar means follows Nomad, which mixes YAML 1.1 and 1.2.

import type { ParsedNode, Scalar, YAMLMap } from 'yaml';
import { MAX_NESTING } from '../limits.ts';
import { HclNumber } from '../number.ts';
import { asString, isMapping, isSequence, object, tuple, type Value } from '../value.ts';
import { ValueError } from '../value-error.ts';
import { decodeBase64 } from './bytes.ts';
import type { Spend } from './define.ts';
import { yamlLibrary } from './libraries.ts';
import { formatTimestamp, padded, parseTimestamp } from './timestamp.ts';

const STEPS_PER_CALL = 300;
const STEPS_PER_TOKEN = 8;
const STANDARD_TAG = 'tag:yaml.org,2002:';
const TRUE = /^(?:[yY]|[yY]es|YES|[oO]n|ON|[tT]rue|TRUE)$/;
const FALSE = /^(?:[nN]|[nN]o|NO|[oO]ff|OFF|[fF]alse|FALSE)$/;
const NULL = /^(?:|~|[nN]ull|NULL)$/;
const NOT_FINITE = /^[+-]?\.(?:[iI]nf|INF)$|^\.(?:nan|NaN|NAN)$/;
const TIMESTAMP = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt ])(\d\d?):(\d\d?):(\d\d?)(?:\.\d+)?(Z|[+-]\d\d:\d\d)?)?$/;

type Anchors = Map<string, Value | undefined>;

export function decodeYaml(text: string, spend: Spend): Value {
  spend(STEPS_PER_CALL + text.length / 4);
  return nodeValue(parse(text, spend), new Map(), spend);
}

function parse(text: string, spend: Spend): ParsedNode | null {
  const { Composer, Lexer, Parser } = yamlLibrary();
  const parser = new Parser();
  // Token by token, so that a document too large or too deep is refused before it is built.
  function* tokens(): ReturnType<typeof parser.end> {
    for (const lexeme of new Lexer().lex(text)) {
      spend(STEPS_PER_TOKEN);
      yield* parser.next(lexeme);
      if (parser.stack.length > MAX_NESTING) throw new ValueError(`the YAML is more than ${MAX_NESTING} levels deep`);
    }
    yield* parser.end();
  }
  const [document, extra] = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false }).compose(
    tokens(),
  );
  if (!document || extra) throw new ValueError('exactly one YAML document is required');
  const [error] = document.errors;
  if (error)
    throw new ValueError(`invalid YAML on line ${text.slice(0, error.pos[0]).split('\n').length} (${error.message})`);
  return document.contents;
}

function nodeValue(node: ParsedNode | null, anchors: Anchors, spend: Spend): Value {
  const { isAlias, isMap, isScalar } = yamlLibrary();
  if (node === null) return null;
  if (isAlias(node)) {
    const value = anchors.get(node.source);
    if (value === undefined) throw new ValueError(`*${node.source} refers to no anchor, or to one that it is inside`);
    return value;
  }
  if (node.anchor) anchors.set(node.anchor, undefined);
  const tag = node.tag?.replace(STANDARD_TAG, '!!');
  if (tag && !isScalar(node) && tag !== (isMap(node) ? '!!map' : '!!seq')) throw unsupported(tag);
  const value = isScalar(node)
    ? scalarOf(node, tag)
    : isMap(node)
      ? mappingOf(node, anchors, spend)
      : tuple(node.items.map((item) => nodeValue(item, anchors, spend)));
  if (node.anchor) anchors.set(node.anchor, value);
  return value;
}

const unsupported = (tag: string): ValueError => new ValueError(`the tag ${tag} is not supported`);

/** What `<<` merges in replaces the keys before it. */
function mappingOf({ items }: YAMLMap.Parsed, anchors: Anchors, spend: Spend): Value {
  return object(
    items.flatMap((pair) => {
      const [key, value] = [asString(nodeValue(pair.key, anchors, spend)), nodeValue(pair.value, anchors, spend)];
      if (key === undefined) throw new ValueError('a key must be a string, number or bool');
      if (key !== '<<') return [[key, value] as const];
      return (isSequence(value) ? value.items : [value]).flatMap((merged) => {
        if (!isMapping(merged)) throw new ValueError('only mappings can be merged with <<');
        spend(merged.entries.size);
        return [...merged.entries];
      });
    }),
  );
}

function scalarOf({ source: text, type }: Scalar.Parsed, tag: string | undefined): Value {
  if (tag === '!!binary') decodeBase64(text);
  if (tag && !/^!!(?:str|binary|null|bool|int|float|timestamp)$/.test(tag)) throw unsupported(tag);
  if (type !== 'PLAIN' && tag !== '!!timestamp') return text.normalize();
  if (tag === '!!str' || tag === '!!binary') return text.normalize();
  if (tag ? tag === '!!null' : NULL.test(text)) return null;
  const value = tag ? READERS[tag]?.(text) : (boolOf(text) ?? numberOf(text) ?? timestampOf(text) ?? text.normalize());
  if (value === undefined) throw new ValueError(`"${text}" is not a valid ${tag}`);
  return value;
}

const READERS: Readonly<Record<string, (text: string) => Value | undefined>> = {
  '!!bool': boolOf,
  '!!int': numberOf,
  '!!float': numberOf,
  '!!timestamp': timestampOf,
};

function boolOf(text: string): boolean | undefined {
  return TRUE.test(text) || (FALSE.test(text) ? false : undefined);
}

function numberOf(text: string): HclNumber | undefined {
  if (NOT_FINITE.test(text)) throw new ValueError(`${text} is not a finite number`);
  return /^0(?:o[0-7]+|x[\da-fA-F]+)$/.test(text) ? HclNumber.of(BigInt(text)) : HclNumber.parse(text);
}

/** A time has a zone after a `T`, and none after a space. */
function timestampOf(text: string): string | undefined {
  const [, year, month, day, separator = ' ', hour, minute, second, zone] = TIMESTAMP.exec(text) ?? [];
  if (!year || (separator === ' ') !== (zone === undefined)) return undefined;
  const [mm, dd, ...clock] = [month, day, hour, minute, second].map((part) => padded(Number(part ?? 0)));
  const time = parseTimestamp(`${year}-${mm}-${dd}T${clock.join(':')}${zone ?? 'Z'}`);
  return time && formatTimestamp(time);
}
