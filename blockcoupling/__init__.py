"""Computer proofs that block Markov chains on lattice spin systems mix rapidly."""

import lazy_loader

from blockcoupling.version import VERSION as __version__  # noqa: F401

# The names of __init__.pyi load on first use, so that the command starts quickly and the checker
# loads no prover.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
