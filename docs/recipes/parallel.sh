#!/usr/bin/env bash
# Usage: parallel.sh SHARDS [ANALYZE-OPTION...] TRACE... > report.json
# Analyzes in shards under GNU parallel, and exits as 'fencepost merge' does.
# GNU parallel takes its own options from $PARALLEL, such as '--jobs 4' or '--sshlogin a,b --workdir .'.
set -euo pipefail
if (($# < 2)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 SHARDS [ANALYZE-OPTION...] TRACE..." >&2
    exit 2
fi
shards=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A shard exits with 1 or 3, as it is only a part. One that fails leaves no report, and the merge says so.
for ((shard = 0; shard < shards; shard++)); do
    printf '%q ' fencepost analyze --threads 1 --shard "$shard/$shards" "$@"
    echo
done | parallel --files --tmpdir "$work" >"$work/reports" || true

mapfile -t reports <"$work/reports"
fencepost merge "${reports[@]}"
