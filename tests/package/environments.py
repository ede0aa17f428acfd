"""Virtual environments that know nothing of the toolchain or the checkout."""

import os

from building import run

SYSTEM_PYTHON = "/usr/bin/python3"
OF_THE_TOOLCHAIN = {"CXX", "PYTHONPATH", "PACTLINE_PREFIX", "CCACHE_DIR", "CCACHE_BASEDIR"}


class Environment:
    def __init__(self, folder, *requirements, python=SYSTEM_PYTHON):
        self.folder = folder
        self.variables = {k: v for k, v in os.environ.items() if k not in OF_THE_TOOLCHAIN}
        self.variables["PATH"] = f"{folder}/bin:/usr/bin:/bin"
        self.run(python, "-m", "venv", folder)
        self.install(*requirements)

    def install(self, *requirements):
        self.run(
            "pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            "--no-compile",
            *requirements,
        )

    def run(self, *command, **options):
        return run(*command, env=self.variables, **options)
