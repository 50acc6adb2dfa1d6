import { UserError } from '../../base/errors.ts';
import { identify, parseSource } from '../artifact-source.ts';
import type { Artifact } from '../types.ts';
import { error, type Finding } from './finding.ts';

/** What `${...}` stands for is known only on the node, so of such a source only a scheme before it is judged here. */
export function checkArtifactSource(artifact: Artifact, taskName: string): Finding[] {
  const { GetterSource, GetterOptions } = artifact;
  const isDecided = (text: string): boolean => !text.includes('${');
  try {
    if (GetterSource && [GetterSource, ...Object.values(GetterOptions ?? {})].every(isDecided)) parseSource(artifact);
    else if (/^(\w+::)?\w+:\/\/|^(?!git|hg|https?)\w+::/.test(GetterSource)) identify(GetterSource);
    return [];
  } catch (problem) {
    if (!(problem instanceof UserError)) throw problem;
    return [error(`Task "${taskName}" has an artifact that cannot be fetched: ${problem.message}`, 'GetterSource')];
  }
}
