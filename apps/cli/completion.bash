# shellcheck shell=bash
# Completion for bash. It reads --help, and so always fits the command that is installed.
# In zsh: autoload -U bashcompinit && bashcompinit && source THIS_FILE

_tapeline() {
  local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} words help
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | sed -nE '/^Subcommands:/,/^$/s/^  ([a-z]+) .*/\1/p')
    words+=' --help --version'
  else
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      words=$(sed -nE 's/^  (-[a-z],)?(--[a-z-]+).*/\2/p' <<<"$help")
    else
      # Of a flag such as --ties port|arrival. With none, the shell completes the names of files.
      words=$(awk -v flag="${COMP_WORDS[COMP_CWORD - 1]}" '$1 == flag && $2 ~ /\|/ {
        gsub(/\[[^]]*\]/, "", $2)
        count = split($2, choices, "|")
        for (i = 1; i <= count; i++) if (choices[i] ~ /^[a-z]/) print choices[i]
      }' <<<"$help")
    fi
  fi
  # shellcheck disable=SC2207  # no word has a space, and zsh has no mapfile
  COMPREPLY=($(compgen -W "$words" -- "$word" || true))
}

complete -o default -F _tapeline tapeline
