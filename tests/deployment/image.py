"""The Dockerfile's steps without a container engine, in a bubblewrap sandbox, as the image's own user.

This machine's system folders and Python stand in for the base image. Only /opt and /tmp can be written while building,
and only /tmp afterwards.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from upsilon.local import conda_program

ROOT = Path(__file__).parents[2]


class Image:
    def __init__(self, folder):
        lines = (ROOT / "deploy" / "Dockerfile").read_text().splitlines()
        self.steps = [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]
        self.user = dict(self.steps)["USER"].partition(":")[0]
        self.entry_point = json.loads(dict(self.steps)["ENTRYPOINT"])
        self.environment = {"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin"}
        self.opt = folder / "opt"

    def build(self):
        self.opt.mkdir()
        self.opt.chmod(0o777)
        for instruction, rest in self.steps:
            if instruction == "ENV":
                self.environment |= (it.split("=") for it in rest.replace("$PATH", self.environment["PATH"]).split())
            elif instruction == "COPY":
                self._copy(*rest.split())
            elif instruction == "RUN":
                index = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
                command = self._sandboxed("--bind", "sh", "-c", rest)
                subprocess.run(command, env=index | self.environment, check=True, stdout=subprocess.DEVNULL)
            else:
                assert instruction in ("FROM", "USER", "EXPOSE", "ENTRYPOINT", "CMD"), f"{instruction} is not run here"

    def command(self, *arguments, entry_point=None):
        return self._sandboxed("--ro-bind", *(entry_point or self.entry_point), *arguments)

    def _copy(self, *paths):
        *sources, target = paths
        target = self.opt / Path(target).relative_to("/opt")
        for source in sources:
            assert f"!{source}" in (ROOT / ".dockerignore").read_text().split(), f"Docker would not see {source}"
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, target, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                target.mkdir(exist_ok=True)
                shutil.copy(ROOT / source, target)
        for path in (target, *target.rglob("*")) if os.geteuid() == 0 else ():
            os.chown(path, int(self.user), int(self.user))

    def _sandboxed(self, bind, *command):
        options = ["--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--chdir", "/", bind, self.opt, "/opt"]
        options += ["--perms", "1777", "--tmpfs", "/tmp", "--perms", "1777", "--tmpfs", "/dev/shm"]
        options += [word for parent in Path(sys.base_prefix).parents[-2::-1] for word in ("--dir", parent)]
        for folder in ("/usr", "/bin", "/lib", "/lib64", "/etc", sys.base_prefix):
            options += ["--ro-bind-try", folder, folder]
        if os.geteuid() == 0:
            user = ["setpriv", "--reuid", self.user, "--regid", self.user, "--clear-groups", "--pdeathsig", "keep"]
        else:
            user = ["--unshare-user", "--uid", self.user, "--gid", self.user]
        return [conda_program("bubblewrap 0.*", "bwrap"), *options, "--remount-ro", "/", *user, *command]
