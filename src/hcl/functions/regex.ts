import { type Matcher, RE2JS, RE2JSException } from 're2js';
import { ValueError } from '../value-error.ts';
import { checkLength } from './parameters.ts';

function compile(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw error instanceof RE2JSException ? new ValueError(error.message) : error;
  }
}

/** With Go's rules: `$1`, `${1}` and `$name` stand for groups, an unknown group is empty, and `$$` is a dollar. */
export function regexReplace(text: string, pattern: string, replacement: string): string {
  const regex = compile(pattern);
  const matcher = regex.matcher(text);
  const groups = new Map(Object.entries(regex.namedGroups()));
  let result = '';
  let copiedTo: number | undefined;
  while (matcher.find()) {
    // Go ignores an empty match that touches the one before.
    if (matcher.end() === copiedTo) continue;
    result += text.slice(copiedTo, matcher.start()) + fillIn(replacement, matcher, groups);
    copiedTo = matcher.end();
    checkLength(result.length);
  }
  return result + text.slice(copiedTo);
}

function fillIn(replacement: string, matcher: Matcher, groups: ReadonlyMap<string, number>): string {
  let length = 0;
  return replacement.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    if (name === undefined) return '$';
    const index = /^\d+$/.test(name) ? Number(name) : groups.get(name);
    const group = index !== undefined && index <= matcher.groupCount() ? (matcher.group(index) ?? '') : '';
    length += group.length;
    checkLength(length);
    return group;
  });
}
