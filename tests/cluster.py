"""A one-node Slurm and the MPI launchers, in a network namespace whose only interface is loopback."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"

# The node claims more CPUs than it may have, so that two tasks run at once on any machine.
SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=65536
PartitionName=test Nodes=localhost Default=YES State=UP
"""


def require(*programs):
    missing = [program for program in programs if not shutil.which(program, path=SEARCH_PATH)]
    if missing:
        pytest.skip(f"not installed: {', '.join(missing)} (see tests/cluster-packages.txt)")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


class Node:
    def __init__(self, holder, stack):
        self.prefix, self.stack = ["nsenter", f"--target={holder.pid}", "--net", "--uts"], stack
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("SLURM", "SBATCH"))}
        self.env = inherited | {"PATH": SEARCH_PATH}

    def run(self, *command, cwd=None, status=0, env=None):
        """Standard output and error together. `status=None` accepts any."""
        done = subprocess.run(
            [*self.prefix, *map(str, command)],
            cwd=cwd,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        assert status is None or done.returncode == status, done.stdout
        return done.stdout

    def serve(self, log, *command):
        """Starts a daemon in the foreground, to be stopped with the node."""
        with log.open("a") as stream:
            daemon = subprocess.Popen([*self.prefix, *map(str, command)], env=self.env, stdout=stream, stderr=stream)
        self.stack.callback(daemon.wait)
        self.stack.callback(daemon.kill)


@contextlib.contextmanager
def loopback_node():
    require("unshare", "nsenter", "ip", "hostname")
    script = "ip link set lo up && hostname localhost && echo ready && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with contextlib.ExitStack() as stack:
        command = ["unshare", "--net", "--uts", "sh", "-c", script]
        holder = stack.enter_context(subprocess.Popen(command, env={"PATH": SEARCH_PATH}, text=True, **pipes))
        answer = holder.stdout.readline().strip()
        if answer != "ready":
            pytest.skip(f"no network namespace for the launchers, which takes root: {answer}")
        yield Node(holder, stack)


@contextlib.contextmanager
def slurm_node():
    require("munged", "slurmctld", "slurmd", "srun", "sbatch")
    with tempfile.TemporaryDirectory(prefix="slurm") as name, loopback_node() as node:
        folder = Path(name)
        folder.chmod(0o755)
        log, key, socket = folder / "daemons.log", folder / "munge.key", folder / "munge.socket"
        key.write_bytes(os.urandom(128))
        key.chmod(0o600)
        (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder))
        node.env["SLURM_CONF"] = str(folder / "slurm.conf")
        # Slurm resolves names only on a host that has an address besides 127.0.0.1.
        node.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        node.serve(log, "munged", "--foreground", f"--socket={socket}", *files)
        if wait_until(socket.exists, 10):
            node.serve(log, "slurmctld", "-D")
            node.serve(log, "slurmd", "-D", "-N", "localhost")
        if not socket.exists() or not wait_until(lambda: node.run("sinfo", "-ho%t", status=None) == "idle\n", 20):
            pytest.skip(f"Slurm does not start here: {log.read_text()[-500:]}")
        try:
            yield node
        finally:
            node.run("scancel", "--partition=test", status=None)
            wait_until(lambda: not node.run("squeue", "-h", status=None), 10)
