"""What each workload should give, in float64, and how near a peer must come."""

import functools

import torch

from cases import LARGEST, LAYER_NORM_EPSILON, LEAST_MAGNITUDE, QUANTIZED, RMS_NORM_EPSILON

SAMPLED_ROWS = 64
ROWS_SUMMED_AT_ONCE = 1024
# As in `src/format.rs`.
TOLERANCES = {torch.bfloat16: 1e-2, torch.float32: 1e-4, torch.complex64: 1e-4, torch.int64: 0}
STEP_TOLERANCE = 0.55


def mean(x):
    return x.mean(1, keepdim=True)


def add_rms_norm(x, residual, weight):
    total = x + residual
    return total * (mean(total**2) + RMS_NORM_EPSILON).rsqrt() * weight, total


def layer_norm(x, weight, bias):
    scales = (mean((x - mean(x)) ** 2) + LAYER_NORM_EPSILON).rsqrt()
    return (x - mean(x)) * scales * weight + bias, mean(x), scales


def layer_norm_backward(x, dy, weight, means, scales):
    normal, weighted = (x - means) * scales, dy * weight
    return (scales * (weighted - mean(weighted) - normal * mean(weighted * normal)),)


def column_sums(x, dy, weight, means, scales):
    sums = 0
    for part in zip(*(matrix.split(ROWS_SUMMED_AT_ONCE) for matrix in (x, dy, means, scales))):
        x, dy, means, scales = map(widened, part)
        sums += torch.stack([(dy * (x - means) * scales).sum(0), dy.sum(0)])
    return sums


def softmax(x):
    return x.exp() / x.exp().sum(1, keepdim=True)


def cross_entropy(x, targets):
    one_hot = torch.zeros_like(x).scatter_(1, targets, 1.0)
    return -softmax(x).gather(1, targets).log(), softmax(x) - one_hot


def ragged_sum(x, offsets):
    running = torch.cat([x.new_zeros(1), x.cumsum(0)])
    return (running[offsets].diff(),)


def mean_variance(x):
    means = x.mean((0, 2), keepdim=True)
    return means.view(-1), ((x - means) ** 2).mean((0, 2))


def quantize(dtype, x):
    scales = x.abs().amax(1, keepdim=True).clamp_min(LEAST_MAGNITUDE) / LARGEST[dtype]
    return x / scales, scales


BY_ROW = {
    "row_sum": lambda x: (x.sum(1),),
    "row_sum_of_squares": lambda x: ((x * x).sum(1).sqrt(),),
    "complex_row_mean": lambda x: (mean(x),),
    "row_argmax": lambda x: (x.argmax(1),),
    "shared_tile_max": lambda x: (x.amax(1),),
    "softmax": lambda x: (softmax(x),),
    "ragged_sum": ragged_sum,
    "mean_variance": mean_variance,
    "add_rms_norm": add_rms_norm,
    "layer_norm": layer_norm,
    "layer_norm_backward": layer_norm_backward,
    "cross_entropy": cross_entropy,
    **{workload: functools.partial(quantize, dtype) for workload, dtype in QUANTIZED.items()},
}


def widened(values):
    if values.dtype in (torch.int32, torch.int64):
        return values
    return values.to(torch.complex128 if values.is_complex() else torch.float64)


def allowance(dtype, expected):
    if dtype == torch.int8:
        return STEP_TOLERANCE
    size = expected.abs().double()
    if dtype == torch.float8_e4m3fn:
        return STEP_TOLERANCE * (size.log2().floor().clamp_min(-6) - 3).exp2()
    # The mean size allows for results whose terms cancel.
    return TOLERANCES[dtype] * (size + size.mean())


def sampled(values, rows):
    if values.dtype == torch.float8_e4m3fn:
        # Not every PyTorch can index this type.
        return values.view(torch.uint8)[rows].view(values.dtype)
    return values[rows]


def check(case, form):
    """Runs the form on new operands, so that no earlier form's results can pass for its own."""
    operands = case.operands()
    count = min(case.rows, SAMPLED_ROWS)
    rows = torch.arange(count, device=operands["x"].device) * (case.rows - 1) // max(count - 1, 1)
    if case.layout:
        # The first index is not the row's, so all are checked.
        rows = slice(None)
    sample = (values[rows] if values.dim() == 2 else values for values in operands.values())
    expected = list(BY_ROW[case.workload](*map(widened, sample)))

    results = list(form(*operands.values()))
    if "residual" in operands:
        results.append(operands["residual"])
    results[: len(expected)] = [sampled(result, rows) for result in results[: len(expected)]]
    if case.workload == "layer_norm_backward":
        expected.extend(column_sums(**operands))

    for index, (result, exact) in enumerate(zip(results, expected, strict=True)):
        errors = (widened(result).reshape(exact.shape) - exact).abs()
        if not (errors <= allowance(result.dtype, exact)).all():
            raise ValueError(f"result {index} of {form} is wrong, by up to {errors.max():.3g}")
