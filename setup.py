"""Has CMake build the libraries, the command and the extension modules into the package.

CMAKE_ARGS adds options, as in CMAKE_ARGS=-DTUTTI_WITH_MPI=ON.
"""
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


def cmake(*arguments: object) -> None:
    subprocess.run(["cmake", *map(str, arguments)], check=True)


class BuildWithCMake(build_ext):
    def run(self) -> None:
        folder = Path(self.build_temp).resolve()
        package = Path(self.get_ext_fullpath("tutti._real")).resolve().parent
        cmake("-S", ROOT, "-B", folder, f"-DPython_EXECUTABLE={sys.executable}",
              "-DTUTTI_BUILD_PYTHON=ON", "-DTUTTI_BUILD_TESTS=OFF", "-DTUTTI_WITH_MPI=OFF",
              "-DTUTTI_UNITY=ON", "-DCMAKE_INSTALL_LIBDIR=lib",
              *shlex.split(os.environ.get("CMAKE_ARGS", "")))
        cores = len(os.sched_getaffinity(0))
        cmake("--build", folder, "--parallel", os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", cores))
        cmake("--install", folder, "--prefix", package, "--strip")
        cmake("--install", folder, "--prefix", package, "--strip", "--component", "python")
        for only_for_cpp in ("include", "share", "lib/cmake", "lib/pkgconfig"):
            shutil.rmtree(package / only_for_cpp)
        # A wheel would hold each link as a second copy of its library.
        for link in filter(Path.is_symlink, list((package / "lib").iterdir())):
            link.unlink()


setup(
    version=re.findall(r"tutti VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("tutti._real", []), Extension("tutti._studies", [])],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": "build-wheel"}},
)
