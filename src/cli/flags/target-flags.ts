import { chooseTarget, defaultTarget, TARGET_VARIABLES, type Target } from '../../client/contexts/target.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import { flagsIn } from './go-flags.ts';

const TARGET_FLAGS = ['context', ...Object.keys(TARGET_VARIABLES), 'tls-skip-verify'] as (keyof Target)[];

export const isTargetFlag = (name: string): boolean => TARGET_FLAGS.some((each) => each === name);

/** Those of the parsed flags that `argv` has. The parser has filled others from the environment. */
export const typedTarget = (flags: Target, argv: readonly string[]): Target =>
  Object.fromEntries(
    TARGET_FLAGS.filter((name) => flags[name] !== undefined)
      .filter((name) => typeof flags[name] === 'boolean' || flagsIn(argv).some((word) => word.startsWith(`--${name}=`)))
      .map((name) => [name, flags[name]]),
  );

/** The flags that a suggested command needs to reach `target`, beyond what it would choose anyway. Never the token. */
export function targetFlags(target: Target): string[] {
  const usual = defaultTarget();
  const { context, address } = target;
  const isUsual = context ? context === usual?.context : !address || (!usual?.context && address === usual?.address);
  const choice: Target = isUsual ? {} : context ? { context } : { address };
  const implied: Target = { namespace: DEFAULT_NAMESPACE, ...(isUsual ? usual : chooseTarget(choice)) };
  return TARGET_FLAGS.flatMap((name) => {
    const value = target[name];
    if (!value || name === 'token' || (value === implied[name] && !(name in choice))) return [];
    return value === true ? [`-${name}`] : [`-${name}`, value];
  });
}
