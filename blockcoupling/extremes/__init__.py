"""The criterion `extremes`: two boundaries in place of all. docs/extremes.md has the proofs."""
