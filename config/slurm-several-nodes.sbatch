#!/bin/bash
# One volume, divided among the job's tasks. output.format must be tiff or hdf5-parts, on storage that all nodes share.
#
#     sbatch --nodes=8 slurm-several-nodes.sbatch scan.ini
#
# If a node fails, submit the job again, with any number of nodes: only the missing slices are computed.
# Add your site's partition, account and modules. RECON names the program if it is not on the PATH.
#SBATCH --job-name=recon
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=00:30:00

# Some versions of srun do not inherit --cpus-per-task. When one task fails, the others still finish their slices.
exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 "${RECON:-recon}" --shard auto "$@"
