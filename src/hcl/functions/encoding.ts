import { decodeJson, encodeJson } from '../json.ts';
import { decodeBase64, utf8Text } from './bytes.ts';
import { decodeCsv } from './csv.ts';
import { type FunctionFamily, fixed, metered } from './define.ts';
import { nullable, string } from './parameters.ts';
import { decodeYaml } from './yaml-decode.ts';
import { encodeYaml } from './yaml-encode.ts';

const str = string('str');

export const encodingFunctions: FunctionFamily = {
  base64decode: fixed([str], (text) => utf8Text(decodeBase64(text), 'the decoded bytes')),
  base64encode: fixed([str], (text) => Buffer.from(text).toString('base64')),
  csvdecode: metered([str], decodeCsv),
  jsondecode: metered([str], (text, spend) => {
    spend(text.length / 2);
    return decodeJson(text);
  }),
  jsonencode: fixed([nullable('val')], encodeJson),
  urlencode: fixed([str], encodeForQuery),
  yamldecode: metered([string('src')], decodeYaml),
  yamlencode: metered([nullable('value')], encodeYaml),
};

/** `URLSearchParams` differs from Go in two characters. */
function encodeForQuery(text: string): string {
  return new URLSearchParams({ '': text }).toString().slice(1).replaceAll('*', '%2A').replaceAll('%7E', '~');
}
