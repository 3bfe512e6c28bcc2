"""The last commit, installed outside the checkout by each route, and the set-up script with stand-ins for apt."""

import json
import os
import shutil
import subprocess

import pytest
import tifffile
from generator import recon_sample
from support import PROGRAM, ROOT, read_volume

VERSION = (ROOT / "VERSION").read_text().strip()
# Without the settings of the make that may have started the tests.
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "MFLAGS"))}
QUICK = ("NVCC=", "CFLAGS=-O0", "BUILD=build", "SANITIZE=", "-j2")


def run(folder, *command):
    done = subprocess.run(list(map(str, command)), cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)).removesuffix(".gz") for path in folder.rglob("*") if path.is_file()}


def assert_reconstructs_a_sample(prefix, folder):
    folder.mkdir()
    recon = prefix / "bin" / "recon"
    assert VERSION in run(folder, recon, "--version")
    options = ("--width", 64, "--rows", 2, "--center", 33.25, "balls.h5", "--truth", 1, "truth.tif")
    recon_sample(folder, *options, program=prefix / "bin" / "recon-sample")
    run(folder, recon, "balls.ini", "--set", "geometry.center=auto")
    result, truth = read_volume(folder / "balls_rec")[1], tifffile.imread(folder / "truth.tif")
    assert result.sum() == pytest.approx(truth.sum(), rel=0.02)
    assert json.loads((folder / "balls_rec" / "recon.json").read_text())["center"] == pytest.approx(33.25, abs=0.25)
    assert files_in(prefix) >= {
        "share/man/man1/recon.1",
        "share/man/man1/recon-sample.1",
        "share/man/man5/recon.ini.5",
        "share/bash-completion/completions/recon",
        "share/recon/config/recon.ini",
        "share/recon/samples/quick-look.ini",
        "share/doc/recon/docs/install.md",
    }


@pytest.fixture(scope="module")
def built_clone(tmp_path_factory):
    if not (ROOT / ".git").exists() or not all(map(shutil.which, ("git", "make", "pkg-config"))):
        pytest.skip("installing needs a git clone and the build tools")
    folder = tmp_path_factory.mktemp("clone")
    run(folder, "git", "clone", "--quiet", ROOT, ".")
    run(folder, "make", *QUICK)
    return folder


@pytest.fixture
def clone(built_clone, tmp_path):
    return shutil.copytree(built_clone, tmp_path / "clone")


def test_from_a_clone_and_uninstall(clone, tmp_path):
    prefix = tmp_path / "my software"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin" / "other").write_text("not recon's")
    assert "CPU only" in run(clone, "make", *QUICK, "install", f"PREFIX={prefix}")
    shutil.rmtree(clone / "build")
    assert_reconstructs_a_sample(prefix, tmp_path / "work")
    run(clone, "make", *QUICK, "uninstall", f"PREFIX={prefix}")
    assert files_in(prefix) == {"bin/other"} and not (prefix / "share" / "recon").exists()


def test_from_the_tarball_and_the_package(clone, tmp_path):
    run(clone, "make", *QUICK, "dist")
    run(tmp_path, "tar", "xf", clone / "build" / f"recon-{VERSION}.tar.gz")
    source = tmp_path / f"recon-{VERSION}"
    shutil.copytree(clone / "build" / "src", source / "build" / "src")  # the same commit, so the same objects
    shutil.copy2(clone / "build" / "configuration", source / "build")
    run(source, "make", *QUICK, "install", f"DESTDIR={tmp_path / 'staged'}", "PREFIX=/opt/recon")
    assert_reconstructs_a_sample(tmp_path / "staged" / "opt" / "recon", tmp_path / "work")

    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("the tarball works; the package needs dpkg-dev")
    run(source, "make", *QUICK, "deb")
    (package,) = source.glob(f"build/recon_{VERSION}_*.deb")
    assert "libhdf5" in run(tmp_path, "dpkg-deb", "--field", package, "Depends")
    run(tmp_path, "dpkg-deb", "--extract", package, "root")
    shutil.rmtree(source)
    assert_reconstructs_a_sample(tmp_path / "root" / "usr", tmp_path / "other work")
    assert files_in(tmp_path / "root" / "usr") == files_in(tmp_path / "staged" / "opt" / "recon")


def test_no_kernel_calls_into_the_driver():
    """Such a call makes the driver reserve gigabytes of the card's memory."""
    objects = {path.name: path.read_bytes() for path in PROGRAM.parent.glob("cuda/*.o")}
    if not objects:
        pytest.skip("the program was built without CUDA")
    assert b".nv.info" in objects["backproject_tensor.o"], "the cubins are compressed, which hides their symbols"
    assert [name for name, content in objects.items() if b"__cuda_syscall" in content] == []


def install_packages(folder, user):
    """Runs the script with only stand-ins on its PATH. Their apt-get notes its arguments, and installs `new-tool`."""
    stand_ins = {
        "id": f"echo {user}",
        "sudo": "exit 1",
        "apt-get": 'echo "$@" >> calls; case $1 in install) cp id new-tool ;; esac',
    }
    for name, script in stand_ins.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    for name in ("env", "cp"):
        if not (folder / name).exists():
            (folder / name).symlink_to(shutil.which(name))
    (folder / "list.txt").write_text("# two packages\nold-package command id\n\nnew-package command new-tool")
    command = [ROOT / "scripts" / "install-packages", "list.txt"]
    return subprocess.run(command, cwd=folder, env={"PATH": str(folder)}, capture_output=True, text=True)


def test_set_up_installs_only_what_is_missing(tmp_path):
    first, second = install_packages(tmp_path, user=0), install_packages(tmp_path, user=0)
    assert (first.returncode, first.stdout) == (0, "Installing missing packages: new-package\n")
    assert (second.returncode, second.stdout) == (0, "")
    update, install = (tmp_path / "calls").read_text().splitlines()
    assert update.startswith("update") and install.endswith("--no-install-recommends new-package")


def test_set_up_without_root_prints_the_command(tmp_path):
    result = install_packages(tmp_path, user=1000)
    assert result.returncode == 1 and "sudo apt-get install --no-install-recommends new-package\n" in result.stderr
    assert not (tmp_path / "calls").exists()
