import { HOUR, MILLISECOND } from '../../base/time.ts';
import { expiryOf } from '../../model/access/acl.ts';
import type { Loop } from './runner.ts';

/** Meanwhile its bearer is told that it expired, which says more than that it is unknown. */
const KEPT_AFTER_EXPIRY = HOUR;

/** Only tidies up: a token stops working at its expiry, whether or not this has run. */
export const expiredTokenLoop: Loop = {
  name: 'expired token',
  cause: 'ACLTokenDeleted',
  wakesOn: ['aclTokens'],

  pass({ aclTokens, now }) {
    const atMost = Math.round((now - KEPT_AFTER_EXPIRY) / MILLISECOND);
    for (const token of aclTokens.find({ expires_ms: { atMost } })) aclTokens.delete(token);
    const [next] = aclTokens.find({}, { by: ['expires_ms'], limit: 1 });
    const expiry = next && expiryOf(next);
    return expiry && expiry + KEPT_AFTER_EXPIRY;
  },
};
