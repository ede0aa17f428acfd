"""Compiles code as a user of the package would."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
# The loader and the libraries of glibc 2.28, from the compiler's sysroot.
OLDEST_GLIBC = Path(os.environ["PACTLINE_PREFIX"], "x86_64-conda-linux-gnu/sysroot/lib64")
WITH_OLDEST_GLIBC = [OLDEST_GLIBC / "ld-2.28.so", "--inhibit-cache", "--library-path", OLDEST_GLIBC]


def run(*command, exits=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout + done.stderr


def compiler(package):
    folders = [f"-I{package}/include", f"-isystem{package}/include/pactline/pfr"]
    return [os.environ["CXX"], "-std=c++23", *folders]


def compile_text(package, text, *flags, exits=0):
    return run(*compiler(package), "-xc++", "-", *flags, input=text, exits=exits)


def build_project(source, build, *options, **how):
    run("cmake", "-S", source, "-B", build, "-GNinja", *options, **how)
    run("cmake", "--build", build, "-j", str(os.cpu_count()), **how)


def commit_the_checkout(folder):
    files = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), files.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "init", "--initial-branch=main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "test", cwd=folder)
