"""Trainers, fault injection, ONNX export and the experiments. Needs the `train` extra."""
