import { StartFailure } from '../../task/start-failure.ts';

export const DOCKER_HUB = 'docker.io';

/** As an engine takes it. Without a tag, it would pull every tag there is. */
export function imageName(written: string): string {
  const name = written.replace(/^https?:\/\//, '');
  // The name becomes part of a path.
  if (!/^\w[\w.:@/-]*$/.test(name) || name.includes('..')) {
    throw new StartFailure('validation', `"${written}" is not a valid name for an image`);
  }
  return /[:@][^/]*$/.test(name) ? name : `${name}:latest`;
}

/** A name's first part is a registry if it looks like a host. */
export function registryOf(image: string): string {
  const [, first = ''] = /^([^/]+)\//.exec(image) ?? [];
  return /[.:]|^localhost$/.test(first) ? registryAt(first) : DOCKER_HUB;
}

/** Settings name a registry by its host or by a URL, and Docker Hub has several hosts. */
export function registryAt(address: string): string {
  const host = address.replace(/^\w+:\/\//, '').replace(/\/.*/, '');
  return host.replace(/^(index|registry-1)\.(?=docker\.io$)/, '');
}
