import { attr, block } from '../../jobspec/fields.ts';
import { bool, duration, type Kind, mismatch, natural, text, textList } from '../../jobspec/kinds.ts';
import { atLeast } from '../../jobspec/rules.ts';
import { DEFAULT_ARTIFACT_SETTINGS as DEFAULTS } from '../../runtime/artifacts/settings.ts';

/** `1MB` is a million bytes, and `1MiB` is 2^20. */
const size: Kind<number> = {
  form: 'scalar',
  zero: 0,
  read(value, reading) {
    const [, amount, prefix, binary] =
      /^(\d+(?:\.\d+)?) *(?:([kmgtp])(i)?)?b?$/.exec(String(value).toLowerCase()) ?? [];
    if (!amount) return mismatch(reading, 'a size such as "500MB" or "2GiB"', value) ?? 0;
    return Math.round(Number(amount) * (binary ? 1024 : 1000) ** ' kmgtp'.indexOf(prefix ?? ' '));
  },
};

const timeout = (name: string, length: number) =>
  attr(name, duration, { default: length, check: atLeast(0, `${name} cannot be negative`) });

const NO_CLOUDS = { ignored: 'nomadish fetches artifacts with HTTP, git and hg only.' };
const NO_SANDBOX = { ignored: 'Artifacts are fetched apart from the task, and always inspected.' };

export const artifactSettings = block({
  httpTimeout: timeout('http_read_timeout', DEFAULTS.httpTimeout),
  gitTimeout: timeout('git_timeout', DEFAULTS.gitTimeout),
  hgTimeout: timeout('hg_timeout', DEFAULTS.hgTimeout),
  maxDownloadBytes: attr('http_max_size', size, { default: DEFAULTS.maxDownloadBytes }),
  maxUnpackedBytes: attr('decompression_size_limit', size, { default: DEFAULTS.maxUnpackedBytes }),
  maxUnpackedFiles: attr('decompression_file_count_limit', natural, { default: DEFAULTS.maxUnpackedFiles }),
  inheritedNames: attr('set_environment_variables', text),
  gcsTimeout: attr('gcs_timeout', duration, NO_CLOUDS),
  s3Timeout: attr('s3_timeout', duration, NO_CLOUDS),
  skipsInspection: attr('disable_artifact_inspection', bool, NO_SANDBOX),
  skipsIsolation: attr('disable_filesystem_isolation', bool, NO_SANDBOX),
  extraPaths: attr('filesystem_isolation_extra_paths', textList, NO_SANDBOX),
});
