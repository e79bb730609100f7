"""The criterion `extremes`. The lemmas are those of docs/extremes.md."""
