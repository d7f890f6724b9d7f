"""Physics, one quantity a file. A residual holds no limit and takes no decision."""
