import type { Functions } from '../define.ts';
import { dicts } from './dicts.ts';
import { encodings } from './encodings.ts';
import { lists } from './lists.ts';
import { numbers } from './numbers.ts';
import { paths } from './paths.ts';
import { regexes } from './regexes.ts';
import { strings } from './strings.ts';
import { values } from './values.ts';

const prefixed = (name: string): string => `sprig_${name}`;

const plain: Functions = { ...strings, ...regexes, ...numbers, ...lists, ...dicts, ...values, ...encodings, ...paths };

/** Each of these has a twin such as `mustAppend`, which differs only in how it reports what is an error in both. */
const WITH_TWIN = `append push prepend first rest last initial reverse uniq without has compact slice chunk merge
  mergeOverwrite deepCopy toJson toPrettyJson toRawJson regexMatch regexFind regexFindAll regexReplaceAll
  regexReplaceAllLiteral regexSplit`.split(/\s+/);

export const sprig: Functions = Object.fromEntries(
  Object.entries(plain).flatMap(([name, each]) => {
    const twin = WITH_TWIN.includes(name) ? [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`] : [];
    return [name, ...twin].map((alias) => [prefixed(alias), each]);
  }),
);

export const UNSUPPORTED_SPRIG: readonly string[] = `abbrevboth ago buildCustomCert decryptAES derivePassword
  durationRound encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert
  genSignedCertWithKey hello mustDateModify must_date_modify mustToDate semver semverCompare shuffle toDate urlJoin
  urlParse`
  .split(/\s+/)
  .map(prefixed);
