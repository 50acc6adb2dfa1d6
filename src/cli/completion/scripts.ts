// Each script hands the line to `nomadish complete`. Its answer is "files" or "words", and then a choice on each line.

const bash = `_nomadish() {
  local kind choice
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r choice; do COMPREPLY+=("$choice"); done
  } < <(nomadish complete -replacing="$2" -- "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  [[ $kind == files ]] || compopt +o default 2>/dev/null
  return 0
}
complete -o default -F _nomadish nomadish`;

const zsh = `#compdef nomadish
_nomadish() {
  local -a lines choices
  lines=("\${(@f)$(nomadish complete -- "\${words[1,CURRENT]}" 2>/dev/null)}")
  if [[ $lines[1] == files ]]; then
    compset -P 1 '-*='
    _files
  else
    choices=("\${(@)\${(@)lines[2,-1]//:/\\\\:}/$'\\t'/:}")
    _describe nomadish choices
  fi
}
if [[ $funcstack[1] == _nomadish ]]; then _nomadish "$@"; else compdef _nomadish nomadish; fi`;

const fish = `function __nomadish_complete
    set -l lines (nomadish complete -- (commandline -cp | string collect) 2>/dev/null)
    if test "$lines[1]" = files
        set -l parts (string match -r -- '^(-[^=]*=|)(.*)' (commandline -ct))
        printf '%s\\n' "$parts[2]"(__fish_complete_path "$parts[3]")
    else
        string join \\n -- $lines[2..]
    end
end
complete -c nomadish -f -a '(__nomadish_complete)'`;

export const SCRIPTS = { bash, zsh, fish } as const;
