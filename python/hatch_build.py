"""Compiles the Go library into the wheel, and adds the text of the default requirements."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GoLibrary(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise RuntimeError("building roadstream needs Go and a C compiler; a wheel from `make wheel` needs neither")
        root = Path(self.root)
        library = root / "src/roadstream/libroadstream.so"
        command = ["go", "build", "-buildmode=c-shared", "-buildvcs=false", "-ldflags=-s -w", "-o", str(library)]
        subprocess.run([*command, "./library"], cwd=root, env=os.environ | {"CGO_ENABLED": "1"}, check=True)
        library.with_suffix(".h").unlink()

        platform = sysconfig.get_platform().replace("-", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["artifacts"].append(library.name)
        build_data["force_include"][str(root.parent / "rules/road-r.txt")] = "roadstream/road-r.txt"
        for name in ("LICENSE", "NOTICE"):
            build_data["extra_metadata"][str(root.parent / name)] = name
