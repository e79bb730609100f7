"""Bounds for single cases and for batches of them: C kernels propose, exact solves decide."""
