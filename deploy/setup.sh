#!/usr/bin/env bash
# Prepares one node: setup.sh VANTA_HOME ENVIRONMENT [EXTRAS]. `ray up` runs it on each.
set -euo pipefail
storage=$1 environment=$2 extras=${3:-}
project=$(cd "$(dirname "$0")/.." && pwd)
stamp=$environment/.vanta-installed

if [[ "$storage $environment" == *YOUR-* ]]; then
  echo "Fill in the values at the top of the cluster file." >&2
  exit 2
fi

# Machines that share a home folder take turns.
exec 9>~/.vanta-setup.lock
flock 9

if [[ ! -e $environment ]]; then
  mkdir -p "$environment"
  touch "$stamp"
fi
wanted="$(cat "$project"/{pyproject.toml,constraints.txt} | sha256sum) $extras"
if [[ -e $stamp && $(<"$stamp") != "$wanted" ]]; then
  python3 -m venv "$environment"
  # The head's versions travel to the workers in this file, so that one that starts next week gets the same.
  versions=$project/deploy/installed.txt
  if ! grep -qsxF "# $wanted" "$versions"; then
    # vLLM has pins of its own, which ours would contradict.
    if [[ $extras == *vllm* ]]; then kept='^(ray|torch|gymnasium.*|mujoco|minigrid)=='; else kept=.; fi
    grep -E "$kept" "$project/constraints.txt" >"$versions"
  fi
  "$environment/bin/python" -m pip install --quiet --constraint "$versions" --editable "$project${extras:+[$extras]}"
  { echo "# $wanted" && "$environment/bin/python" -m pip freeze --exclude-editable; } >"$versions"
  echo "$wanted" >"$stamp"
fi

(umask 077 && cat >~/.vanta-env) <<SETTINGS
export PATH=$(printf %q "$environment/bin"):\$PATH PYTHONPATH=$(printf %q "$project")
export VANTA_HOME=$(printf %q "$storage")
export RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled
export HF_HUB_DISABLE_TELEMETRY=1 VLLM_NO_USAGE_STATS=1
SETTINGS

# Ray runs its commands with `bash -c`. The user's own shells stay as they are.
hook='if [ -n "$BASH_EXECUTION_STRING" ] && [ -f ~/.vanta-env ]; then . ~/.vanta-env; fi'
grep -qsxF "$hook" ~/.bashrc || printf '\n%s\n' "$hook" >>~/.bashrc
