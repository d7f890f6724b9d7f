"""From torch to ONNX and back. A bundle holds ONNX alone, so tuning reads its weights from there."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch
from torch import Tensor, nn

from flightwatch.errors import BundleError

OPSET = 18
IR_VERSION = 8
"""What goes with OPSET. The exporter's own is newer than the oldest onnxruntime we support can read."""


def export_onnx(network: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str]) -> bytes:
    """The network in evaluation mode, with the first axis of every input left dynamic.

    `inputs` are examples by name, in the order of `forward`'s arguments, with at least two rows each.
    """
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    rows = torch.export.Dim("rows")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch's remarks on its own internals
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=tuple({0: rows} for _ in inputs),
            opset_version=OPSET,
            dynamo=True,
            optimize=False,  # it would fold the weights and lose their names; onnxruntime folds on loading
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = IR_VERSION
    _strip_metadata(model.graph)
    return bytes(model.SerializeToString())


def read_weights(model: bytes) -> dict[str, Tensor]:
    """The parameters and buffers of an exported network, by their names in torch."""
    return {
        initializer.name: torch.tensor(onnx.numpy_helper.to_array(initializer))
        for initializer in onnx.load_from_string(model).graph.initializer
    }


def load_weights(network: nn.Module, model: bytes) -> None:
    """Give a network the weights that it was exported with. Parts that took no part in the export stay."""
    own = network.state_dict()
    weights = {name: weight for name, weight in read_weights(model).items() if name in own}
    if not weights or any(weight.shape != own[name].shape for name, weight in weights.items()):
        raise BundleError(f"the bundle's {type(network).__name__} is not the one that this release trains")
    network.load_state_dict(weights, strict=False)


def replace_weights(model: bytes, network: nn.Module) -> bytes:
    """An exported network with the weights that it has since been tuned to. Exporting again takes seconds."""
    proto, weights = onnx.load_from_string(model), network.state_dict()
    for initializer in proto.graph.initializer:
        if initializer.name in weights:
            initializer.CopyFrom(
                onnx.numpy_helper.from_array(weights[initializer.name].numpy(), initializer.name)
            )
    return bytes(proto.SerializeToString())


def _strip_metadata(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, and with them the paths of the machine that it ran on."""
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
        part.doc_string = ""
