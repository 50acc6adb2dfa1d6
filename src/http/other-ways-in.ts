import { UserError } from '../base/errors.ts';

const ABSENT_WAYS_IN: Readonly<Record<string, RegExp>> = {
  'Auth methods': /^\/v1\/acl\/auth-methods?(\/|$)/,
  'Binding rules': /^\/v1\/acl\/binding-rules?(\/|$)/,
  Logins: /^\/v1\/acl\/(login|oidc)(\/|$)/,
  'One-time tokens': /^\/v1\/acl\/token\/onetime(\/|$)/,
};

/** Nomad's other ways to get a token. Those who try them have none yet, so everyone is told the same. */
export function refuseOtherWaysIn(path: string): void {
  // Tools that set up a cluster look for these words.
  if (path === '/v1/acl/bootstrap') {
    throw new UserError('ACL bootstrap already done', {
      code: 'invalid',
      why: 'This cluster made its management token when it first started.',
      next: 'Its owner can print that with: nomadish cluster env',
    });
  }
  const [feature] = Object.entries(ABSENT_WAYS_IN).find(([, paths]) => paths.test(path)) ?? [];
  if (!feature) return;
  throw new UserError(`${feature} are not supported by nomadish.`, {
    code: 'unsupported',
    next: 'Make a token with: nomadish acl token create',
  });
}
