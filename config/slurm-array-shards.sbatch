#!/bin/bash
# One volume, divided among the tasks of a job array, which start whenever a GPU is free. The last to end completes it.
# output.format must be tiff or hdf5-parts, on storage that all nodes share.
#
#     sbatch --array=0-15 slurm-array-shards.sbatch scan.ini
#
# After a failure, submit the whole array again: a task whose slices are there ends at once.
# Add your site's partition, account and modules. RECON names the program if it is not on the PATH.
#SBATCH --job-name=recon
#SBATCH --array=0-7
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=00:30:00

exec "${RECON:-recon}" --shard array "$@"
