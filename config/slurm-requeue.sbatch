#!/bin/bash
# For a queue that pre-empts jobs, or work that outlasts the time limit. The arguments go to recon:
#
#     sbatch slurm-requeue.sbatch --scans scans.txt template.ini
#
# Slurm requeues a job that is pre-empted or loses its node; this script also requeues it a minute before its time is
# up. Each start computes only what is missing. Never pass --restart: every start would discard the last one's work.
# Add your site's partition, account and modules. RECON names the program if it is not on the PATH.
#SBATCH --job-name=recon
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --open-mode=append
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=00:30:00

# With output.sync, a slice that counts as done survives the loss of the node.
"${RECON:-recon}" --set output.sync=yes "$@" &
recon=$!

trap 'kill -TERM $recon; wait $recon; exit' TERM
trap 'kill -TERM $recon; wait $recon || scontrol requeue "$SLURM_JOB_ID"; exit' USR1
wait $recon
