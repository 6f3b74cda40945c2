"""Build the Cython extensions; those in `_ext/simd` once for each instruction set.

STRUCKER_BUILD=checked or STRUCKER_BUILD=sanitized makes a build for testing, under build/ and that name.
"""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, OptionError, PlatformError

SOURCES = Path("strucker/_ext")
SHARED_UTILITY = "strucker._ext._memoryview"
# The top-level datasets/ is installed inside the package.
BUNDLED = {".".join(["strucker._bundled", *path.parts[1:]]): path for path in Path("datasets").glob("**/")}

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# For each build: the compiler's flags, the linker's, and the instruction sets.
BUILDS = {
    "release": (["-O3", "-g0"], [], ["baseline", "avx2", "avx512"]),
    "checked": (["-Og", "-g0"], [], ["baseline"]),
    "sanitized": (["-Og", "-g1", *SANITIZERS], SANITIZERS, ["baseline", "avx2"]),
}
BUILD = os.environ.get("STRUCKER_BUILD") or "release"
if BUILD not in BUILDS:
    sys.exit(f"STRUCKER_BUILD is {BUILD!r}. Choose one of {', '.join(BUILDS)}, or unset it.")
COMPILER_FLAGS, LINKER_FLAGS, INSTRUCTION_SETS = BUILDS[BUILD]
if not sysconfig.get_platform().endswith("x86_64"):  # the target, which need not be this machine
    INSTRUCTION_SETS = ["baseline"]
# setuptools compares dates and not flags, so no two builds may share a file.
FOLDER = Path("build") if BUILD == "release" else Path("build", BUILD)

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": BUILD == "checked",
    "initializedcheck": BUILD == "checked",
    "show_performance_hints": BUILD == "release",
    "wraparound": False,
    "cdivision": True,
}
FLAGS = [*COMPILER_FLAGS, "-fno-math-errno", "-fno-wrapv"]
# Forced inlining turns a literal argument into a compile-time constant, which unrolls the recurrences.
INLINE = ["-DCYTHON_INLINE=inline __attribute__((always_inline))"] if BUILD == "release" else []
SIMD_FLAGS = {
    "baseline": [],
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mfma", "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"],
}


def extension(name, source, flags=()):
    return Extension(
        name,
        [str(source)],
        include_dirs=[str(SOURCES / "simd")],
        depends=["setup.py", *map(str, SOURCES.rglob("*.h"))],
        define_macros=[(f"BUILT_{each.upper()}", str(int(each in INSTRUCTION_SETS))) for each in SIMD_FLAGS],
        extra_compile_args=[*FLAGS, *flags],
        extra_link_args=LINKER_FLAGS,
    )


def variants(module):
    """The same generated C, compiled into one folder for each instruction set."""
    package, name = module.name.rsplit(".", 1)
    generated = Path(module.sources[0])
    for variant in INSTRUCTION_SETS:
        # Object files are named after their source, so each variant needs a source of its own.
        source = generated.with_suffix(f".{variant}.c")
        if not source.exists() or source.stat().st_mtime < generated.stat().st_mtime:
            source.write_text(f'#include "{generated.name}"\n')
        (SOURCES / "simd" / variant).mkdir(exist_ok=True)
        yield extension(f"{package}.{variant}.{name}", source, [*INLINE, *SIMD_FLAGS[variant]])


def extensions():
    modules = [extension(".".join(pyx.with_suffix("").parts), pyx) for pyx in sorted(SOURCES.rglob("*.pyx"))]
    modules.append(extension(SHARED_UTILITY, SOURCES / "_memoryview.c"))
    for module in cythonize(
        modules,
        build_dir=str(FOLDER / "cython"),
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED_UTILITY,
    ):
        yield from variants(module) if ".simd." in module.name else [module]


class BuildExtensions(build_ext):
    """Says what is wrong before the compiler fails in dozens of files."""

    def run(self):
        if self.inplace and BUILD != "release":
            raise OptionError(f"The {BUILD} build stays out of the source tree. Run: make test-{BUILD}")
        super().run()

    def build_extensions(self):
        probe = FOLDER / "probe.c"
        probe.write_text('#include <Python.h>\n#include "integers.h"\n')
        try:
            self.compiler.compile(
                [str(probe)], self.build_temp, include_dirs=[str(SOURCES / "simd")], extra_postargs=FLAGS
            )
        except (CompileError, PlatformError) as error:
            raise PlatformError(
                "strucker needs GCC or Clang, for their vector types, and Python's C headers. Install them, "
                f"or name the compiler in CC. On Windows, use WSL. The compiler's failure was: {error}"
            ) from error
        super().build_extensions()


setup(
    packages=[*find_packages(include=["strucker*"]), *BUNDLED],
    package_dir={name: str(folder) for name, folder in BUNDLED.items()},
    package_data={"": ["py.typed", "*.pyi"], **{name: ["*.csv", "*.txt", "*.md"] for name in BUNDLED}},
    include_package_data=False,
    ext_modules=list(extensions()),
    cmdclass={"build_ext": BuildExtensions},
    options={"build": {"build_base": str(FOLDER)}, "build_ext": {"parallel": os.cpu_count()}},
)
