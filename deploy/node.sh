#!/usr/bin/env bash
# Ends the Ray node that this script last started on this machine, then runs the given command, if any.
# `ray stop` would also end the user's other Ray processes.
set -euo pipefail
record=~/.vanta-node-$(hostname)

if [[ -s $record ]] && read -r boot session <"$record" && [[ $boot == "$(</proc/sys/kernel/random/boot_id)" ]]; then
  ours=(--session "$session" --full 'ray/|ray::|ray-dashboard')
  pkill "${ours[@]}" || true
  for _ in {1..20}; do pgrep "${ours[@]}" >/dev/null && sleep 0.5; done
  pkill -KILL "${ours[@]}" || true
fi
rm -f "$record"

if (($#)); then
  export RAY_USAGE_STATS_ENABLED=0 # `ray up` passes on the setting of the machine that it runs on.
  ulimit -n "$(ulimit -Hn)"
  setsid --wait bash -c 'echo "$(</proc/sys/kernel/random/boot_id) $$" >"$0" && exec "$@"' "$record" "$@"
fi
