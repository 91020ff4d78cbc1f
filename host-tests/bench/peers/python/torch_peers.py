"""The workloads in PyTorch, eager and compiled. Each gives a tuple of its results."""

import functools

import torch
import torch.nn.functional as F

from cases import LARGEST, LAYER_NORM_EPSILON, LEAST_MAGNITUDE, QUANTIZED, RMS_NORM_EPSILON


def add_rms_norm(x, residual, weight):
    return (F.rms_norm(residual.add_(x), weight.shape, weight, RMS_NORM_EPSILON),)


def layer_norm(x, weight, bias):
    return torch.native_layer_norm(x, weight.shape, weight, bias, LAYER_NORM_EPSILON)


def layer_norm_backward(x, dy, weight, means, scales):
    # Only the type and shape of the bias matter, so the weight stands in for it.
    return torch.ops.aten.native_layer_norm_backward(
        dy, x, weight.shape, means, scales, weight, weight, [True] * 3
    )


def cross_entropy(x, targets):
    # Fewer passes over memory than autograd's backward pass takes.
    losses = F.cross_entropy(x, targets.view(-1), reduction="none")
    return losses, x.softmax(1).scatter_(1, targets, -1.0, reduce="add")


def fusible_cross_entropy(x, targets):
    logs = x.float().log_softmax(1)
    one_hot = torch.arange(x.shape[1], device=x.device) == targets
    return -logs.gather(1, targets), (logs.exp() - one_hot.float()).to(x.dtype)


def ragged_sum(x, offsets):
    # Checking the offsets would wait for the GPU, which a graph cannot.
    return (torch.segment_reduce(x, "sum", offsets=offsets, unsafe=True, initial=0),)


def mean_variance(x):
    variances, means = torch.var_mean(x, (0, 2), correction=0)
    return means, variances


def quantizer(dtype):
    def quantize(x):
        magnitudes = torch.linalg.vector_norm(x, torch.inf, dim=1, keepdim=True)
        scales = magnitudes.float().clamp_min(LEAST_MAGNITUDE) / LARGEST[dtype]
        scaled = x * scales.reciprocal()
        return (scaled if dtype.is_floating_point else scaled.round_()).to(dtype), scales

    return quantize


EAGER = {
    "row_sum": lambda x: (x.sum(1),),
    # The nearest that is one kernel: `(x * x).sum(1)` would write the squares to memory.
    "row_sum_of_squares": lambda x: (torch.linalg.vector_norm(x, dim=1),),
    "complex_row_mean": lambda x: (x.mean(1),),
    "row_argmax": lambda x: (x.argmax(1),),
    "shared_tile_max": lambda x: (x.amax(1),),
    "softmax": lambda x: (x.softmax(1),),
    "ragged_sum": ragged_sum,
    "mean_variance": mean_variance,
    "add_rms_norm": add_rms_norm,
    "layer_norm": layer_norm,
    "layer_norm_backward": layer_norm_backward,
    "cross_entropy": cross_entropy,
    **{workload: quantizer(dtype) for workload, dtype in QUANTIZED.items()},
}
FUSIBLE = EAGER | {"cross_entropy": fusible_cross_entropy}
# Other ways to write a workload on a tensor, which are often much quicker.
TENSOR_DETOURS = {
    "softmax": [lambda x: (x.mT.softmax(2).mT,)],
    "mean_variance": [lambda x: torch.batch_norm_update_stats(x, None, None, 0.0)],
}


@functools.cache
def compiled(workload):
    from torch._dynamo import config as dynamo
    from torch._inductor import config as inductor

    # Each shape is compiled afresh, and the other workers already fill the cores.
    dynamo.recompile_limit = dynamo.accumulated_recompile_limit = 1024
    inductor.compile_threads = 1
    return torch.compile(FUSIBLE[workload], dynamic=False, fullgraph=True)


def forms(case, peer):
    if peer == "torch.compile":
        return [compiled(case.workload)]
    detours = TENSOR_DETOURS.get(case.workload, []) if case.layout else []
    return [EAGER[case.workload], *detours]
