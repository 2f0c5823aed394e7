"""ONNX Runtime's transformer optimizer, which the fusions are compared with."""

import sys
from unittest import mock

import numpy as np
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_by_fusion


class LenientArray(np.ndarray):
    """The optimizer calls int() on vectors of one, which numpy no longer allows."""

    def __int__(self):
        return int(self.item())


def optimize(model, model_type):
    peer_model = sys.modules["onnx_model"].OnnxModel
    read = peer_model.get_constant_value

    def read_leniently(*given):
        found = read(*given)
        return None if found is None else found.view(LenientArray)

    with mock.patch.object(peer_model, "get_constant_value", read_leniently):
        peer = optimize_by_fusion(model, model_type, optimization_options=FusionOptions(model_type))
    # The optimizer adds this only when it saves, and its own converter needs it before.
    if all(opset.domain != "com.microsoft" for opset in peer.model.opset_import):
        peer.model.opset_import.add(domain="com.microsoft", version=1)
    return peer
