#!/usr/bin/env bash
# The preStop hook of a Ray container. usage: drain_hook.sh SECONDS [THE POD'S OWN HOOK...]
#
# It stands in every such pod's spec, without its lines of comment. Ray needs bash itself, to start its workers.
# It has no dollar sign before a parenthesis, which Kubernetes takes for a variable in other commands.

# Sets `raylet` and `words`. With hostPID, other pods' raylets are in sight, but their mounts have other IDs.
find_raylet() {
  read -r ours </proc/self/mountinfo
  for raylet in /proc/[0-9]*; do
    read -r name <"$raylet/comm" && [[ $name == raylet ]] &&
      read -r mount <"$raylet/mountinfo" && [[ $mount == "$ours" ]] &&
      mapfile -d '' words <"$raylet/cmdline" && ((${#words[@]})) && return
  done 2>/dev/null
  return 1
}

# The raylet has what the container's start-up arrived at: the node, the head, Python, the token and TLS.
request_drain() (
  for word in "${words[@]}"; do
    case $word in
    --node_id=*) node=${word#*=} ;;
    --gcs-address=*) head=${word#*=} ;;
    --python_worker_command=*) python=${word#*=} && python=${python//\"/} ;;
    esac
  done
  ((left = deadline - SECONDS, limit = left < 1 ? 1 : left < 20 ? left : 20))
  set -- timeout -s KILL "$limit" "${python%% /*}" "${words[0]%/core/src/*}/scripts/scripts.py" drain-node \
    --address "$head" --node-id "${node:?this Ray is too old to drain}" --deadline-remaining-seconds "$left" \
    --reason DRAIN_NODE_REASON_PREEMPTION --reason-message "the pod is stopping"
  # A complaint about a variable's name would show its value.
  cd "$raylet/cwd" && mapfile -d '' words <"$raylet/environ" && export -- "${words[@]}" 2>/dev/null
  RAY_gcs_rpc_server_connect_timeout_s=3 RAY_py_gcs_connect_timeout_s=5 exec "$@"
)

# A drained raylet exits once it is idle. The request is repeated because the head also accepts it for a node
# that has yet to register, and to learn that the head has gone. After a success, one failure is forgiven.
drain() (
  ((deadline = SECONDS + $1, forgiven = 0))
  while find_raylet; do
    ((SECONDS < deadline)) || { echo "Ray is still busy after $1 seconds" >&2 && return 1; }
    request_drain || { ((forgiven--)) && continue; } || return
    ((again = SECONDS + 10, forgiven = 1))
    while ((SECONDS < again && SECONDS < deadline)) && read -rd '' _ <"$raylet/cmdline"; do
      sleep 0.2
    done 2>/dev/null
  done
)

(($1 == 0)) || drain "$1" || (($# > 1)) || exit
# Nothing of this script stays for the pod's own hook to find, should it look for processes by name.
exec -- "${@:2}"
