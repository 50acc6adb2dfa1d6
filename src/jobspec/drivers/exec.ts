import { didYouMean } from '../../base/words.ts';
import { type Kind, text } from '../kinds.ts';
import { decodeConfig, list, settings, type ValueOf } from './settings.ts';

/** Linux's capabilities, each at its number. */
export const CAPABILITIES: readonly string[] =
  `chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap
  linux_immutable net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio sys_chroot
  sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease audit_write
  audit_control setfcap mac_override mac_admin syslog wake_alarm block_suspend audit_read perfmon bpf
  checkpoint_restore`.split(/\s+/);

/** Text that must be one of `choices` once it is `spelled` their way. What has yet to be interpolated passes. */
const choice = (
  choices: readonly string[],
  complaint: string,
  spelled = (word: string): string => word,
): Kind<string> => ({
  ...text,
  read(value, reading) {
    const word = spelled(text.read(value, reading));
    const isKnown = word === '' || word.includes('${') || choices.includes(word);
    if (!isKnown) reading.report(reading.path, `${complaint}, not "${word}".${didYouMean(word, choices)}`);
    return word;
  },
});

const mode = choice(['private', 'host'], 'must be "private" or "host"');

const capabilities = list(
  choice(['all', ...CAPABILITIES], 'must be a Linux capability', (word) => word.toLowerCase().replace(/^cap_/, '')),
);

const sandbox = { pid_mode: mode, ipc_mode: mode, cap_add: capabilities, cap_drop: capabilities, work_dir: text };

export const execConfig = settings({ command: text, args: list(text), ...sandbox }, ['command']);

const javaSettings = settings({
  jar_path: text,
  class: text,
  class_path: text,
  jvm_options: list(text),
  args: list(text),
  ...sandbox,
});

export const javaConfig: typeof javaSettings = {
  ...javaSettings,
  read(value, reading) {
    const config = javaSettings.read(value, reading);
    if (!config.jar_path && !config.class) reading.report(reading.path, 'needs "jar_path" or "class"');
    return config;
  },
};

/** Keys are as in a job file. What is unset is empty. */
export type ExecConfig = ValueOf<typeof execConfig>;
export type JavaConfig = ValueOf<typeof javaConfig>;

export const decodeExecConfig = (config: unknown): ExecConfig => decodeConfig('exec', execConfig, config);
export const decodeJavaConfig = (config: unknown): JavaConfig => decodeConfig('java', javaConfig, config);
