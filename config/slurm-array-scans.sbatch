#!/bin/bash
# Many scans, divided among the tasks of a job array: of N tasks, each takes every Nth scan of the list.
#
#     sbatch --array=0-9 slurm-array-scans.sbatch template.ini scans.txt
#
# The list is that of recon --scans. Without an output.path in the template, the volumes appear beside the list.
# Further arguments go to recon. To see first whether two scans would share a folder, which no single task can tell:
#
#     recon --dry-run --scans scans.txt template.ini
#
# Add your site's partition, account and modules. RECON names the program if it is not on the PATH.
#SBATCH --job-name=recon
#SBATCH --array=0-7
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=02:00:00

set -euo pipefail
usage="usage: sbatch --array=0-N slurm-array-scans.sbatch template.ini scans.txt [options]"
template=$(realpath -s "${1:?$usage}")
list=$(realpath -s "${2:?$usage}")
shift 2
if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != SLURM_ARRAY_TASK_COUNT)); then
    echo "the array's task numbers have gaps; $usage" >&2
    exit 2
fi

# The other tasks' lines become empty, so that messages keep the list's line numbers.
mine=$(awk -v task=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN)) -v tasks="$SLURM_ARRAY_TASK_COUNT" \
    '{ print (!/^[ \t\r]*([#;]|$)/ && scans++ % tasks == task) ? $0 : "" }' "$list")
if [[ -z $mine ]]; then
    echo "no scan is left for task $SLURM_ARRAY_TASK_ID"
    exit 0
fi

# The relative paths of a list that comes through a pipe start at the working directory.
cd "$(dirname "$list")"
exec "${RECON:-recon}" --scans <(printf '%s\n' "$mine") "$template" "$@"
