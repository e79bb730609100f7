"""The heat-bath law of a block, sums over it, and its symmetries."""
