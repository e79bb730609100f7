"""What a theorem is about: a model, a lattice, weighted blocks, and their views and cases."""
