#!/usr/bin/env bash
# Usage: slurm.sh SHARDS REPORT.json [ANALYZE-OPTION...] TRACE...
# Submits a job array and a merge after it, waits, and exits as 'fencepost merge' does.
# The traces and REPORT's folder must be on storage that the nodes share. sbatch takes its own options from the
# environment, such as SBATCH_PARTITION and SBATCH_MEM_PER_NODE; CPUS is the number of processors for each shard.
set -euo pipefail
if (($# < 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 SHARDS REPORT.json [ANALYZE-OPTION...] TRACE..." >&2
    exit 2
fi
shards=$1 report=$2
shift 2
# A new folder each time, so that no shard of an earlier run can stand in for one that failed.
work=$(mktemp -d "$report.shards.XXXXXX") || exit 2

array=$(sbatch --parsable --job-name fencepost --array "0-$((shards - 1))" --cpus-per-task "${CPUS:-1}" \
    --output "$work/%a.log" <<END
#!/usr/bin/env bash
fencepost analyze --shard "\$SLURM_ARRAY_TASK_ID/$shards" -o ${work@Q}/"\$SLURM_ARRAY_TASK_ID.json" ${@@Q}
# A shard exits with 1 or 3, as it is only a part.
case \$? in 1 | 3) exit 0 ;; *) exit ;; esac
END
) || exit 2

sbatch --quiet --wait --job-name fencepost-merge --dependency "afterany:${array%%;*}" --output "$work/merge.log" \
    >/dev/null <<END || true
#!/usr/bin/env bash
fencepost merge -o ${report@Q} ${work@Q}/*.json
echo \$? >${work@Q}/status
END

# sbatch gives 1 for a job that was killed, which would pass for a finding.
status=$(cat "$work/status" 2>/dev/null || echo 2)
cat "$work"/*.log >&2 || true
if ((status <= 1)); then
    rm -r "$work"
else
    echo "$0: the shards and their logs are in $work" >&2
fi
exit "$status"
