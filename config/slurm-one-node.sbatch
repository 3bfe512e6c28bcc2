#!/bin/bash
# One process uses every GPU of one node. The arguments go to recon:
#
#     sbatch slurm-one-node.sbatch scan.ini
#     sbatch slurm-one-node.sbatch --scans scans.txt template.ini
#
# Add your site's partition, account and modules. RECON names the program if it is not on the PATH.
#SBATCH --job-name=recon
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=00:30:00

exec "${RECON:-recon}" "$@"
