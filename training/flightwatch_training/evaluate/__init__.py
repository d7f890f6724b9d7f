"""Cross-validation: every flight is judged by a bundle that never saw its group."""
