"""The experiments of the WTDAN paper, and the test of its fault names through replay."""
