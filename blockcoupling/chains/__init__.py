"""Numerical analysis of Markov chains on small graphs, and bounds to set beside it."""

import lazy_loader

# The public names are those of __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
