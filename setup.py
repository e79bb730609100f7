"""Builds every Cython module; each names its own C sources in a `# distutils:` line."""

from Cython.Build import cythonize
from setuptools import Extension, setup

# No fused multiply-add: every processor must round alike, or certificates would differ.
FLAGS = ["-O3", "-std=gnu11", "-ffp-contract=off", "-fopenmp-simd", "-Wno-psabi", "-g0"]
FLAGS += ["-fno-wrapv"]  # Python's own -fwrapv turns vector loads into gathers

setup(
    ext_modules=cythonize(
        Extension("*", ["blockcoupling/**/*.pyx"], include_dirs=["csrc"], extra_compile_args=FLAGS),
        build_dir="build/cython",
        compiler_directives={"language_level": 3},
    )
)
