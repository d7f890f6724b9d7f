"""The detection figures: every labelled flight, scored by a bundle that never saw its group."""
