"""Runs recon-sample, which stands beside the program under test."""

import subprocess

from support import PROGRAM


def recon_sample(folder, *arguments, status=0, program=None, **options):
    command = [str(word) for word in (program or PROGRAM.with_name("recon-sample"), *arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=False, **options)
    assert done.returncode == status, done.stderr
    return done
