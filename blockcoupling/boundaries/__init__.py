"""The tree of boundaries modulo symmetry, whose leaves are numbered so as to be sharded."""
