"""The couplings of docs/columns.md, and the pruning of the cases by them."""
