"""Builds the Go, Java and Rust test agents. `python -m tests.support.builds` builds them all ahead of the tests.

Each is built in a copy outside the checkout, so that lock files and compiled dependencies stay in the cache.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess

from tests.support.paths import CACHE, ROOT

QUICK_JVM = "-XX:TieredStopAtLevel=1"  # the optimising compiler costs more than it saves in a short run
BUILDS = {
    "go": ["go", "build", "-mod=mod", "-gcflags=all=-N -l", "-ldflags=-s -w", "-o", "bin/", "./..."],
    "java": ["mvn", "--quiet", "--batch-mode", "compile", "quarkus:build"],
    "rust": ["cargo", "build", "--quiet", "--target-dir", "target"],
}


def built(language):
    """The folder that holds the language's agents, built again if their source has changed."""
    source, folder = ROOT / "tests" / "agents" / language, CACHE / "builds" / language
    files = [(str(path.relative_to(source)), path.read_bytes()) for path in sorted(source.rglob("*")) if path.is_file()]
    digest = hashlib.sha256(repr((files, BUILDS[language])).encode()).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "built").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != digest:
            stamp.truncate(0)
            for entry in source.iterdir():
                shutil.rmtree(folder / entry.name, ignore_errors=True)
            shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copy)
            options = f"{os.environ.get('MAVEN_OPTS', '')} {QUICK_JVM}"
            subprocess.run(BUILDS[language], cwd=folder, env=os.environ | {"MAVEN_OPTS": options}, check=True)
            stamp.write(digest)
    return folder


if __name__ == "__main__":
    for name in BUILDS:
        built(name)
