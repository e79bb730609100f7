"""Couples a block column by column, and prunes the tree of boundaries: see docs/columns.md."""
