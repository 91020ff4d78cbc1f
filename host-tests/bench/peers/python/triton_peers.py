"""How the Triton kernels are launched, and the settings that are tried for each case."""

from functools import partial

import torch
from triton import cdiv, next_power_of_2

import triton_kernels as kernels
from cases import LARGEST, QUANTIZED

# The longest row that one program's registers hold.
LONGEST_HELD = 32768
FEW_ROWS = 64
# Values a step, and warps.
LOOPS = [(4096, 8), (8192, 16), (16384, 16), (16384, 32), (32768, 32)]
SPLITS = [(1024, 4), (2048, 4), (4096, 8), (8192, 8)]


def floats(x, *shape):
    return x.new_empty(shape, dtype=torch.float32)


def launch_held(kernel, x, *operands, **settings):
    rows, columns = x.shape
    kernel[(cdiv(rows, settings["ROWS"]),)](x, *operands, rows, columns, **settings)


def launch_looped(kernel, x, *operands, **settings):
    rows, columns = x.shape
    kernel[(rows,)](x, *operands, columns, **settings)


def launch_split_softmax(x, *operands, **settings):
    rows, columns = x.shape
    count = cdiv(columns, settings["BLOCK"])
    parts = floats(x, rows, count)
    kernels.softmax_parts[count, rows](x, parts, columns, **settings)
    kernels.split_softmax[count, rows](
        x, *operands, parts, columns, PARTS=next_power_of_2(count), **settings
    )


def launch_backward(x, dy, weight, means, scales, dx, sums, programs, **settings):
    rows, columns = x.shape
    partials = floats(x, programs, 2 * columns)
    kernels.layer_norm_backward[(programs,)](
        x, dy, weight, means, scales, dx, partials, rows, columns, **settings
    )
    kernels.sum_partials[(cdiv(2 * columns, 32),)](
        partials, sums, programs, 2 * columns, ROWS=256, BLOCK=32, num_warps=8
    )


def launch_small_backward(x, *operands, **settings):
    rows, columns = x.shape
    height = next_power_of_2(rows)
    strip = max(32, 128 * settings["num_warps"] // height)
    kernels.small_layer_norm_backward[(rows + cdiv(columns, strip),)](
        x, *operands, rows, columns, STRIP=strip, **settings | {"ROWS": height}
    )


def add_rms_norm(launch, x, residual, weight):
    out = torch.empty_like(x)
    launch(x, residual, weight, out)
    return (out,)


def layer_norm(launch, x, weight, bias):
    results = torch.empty_like(x), floats(x, len(x)), floats(x, len(x))
    launch(x, weight, bias, *results)
    return results


def layer_norm_backward(launch, x, *operands):
    dx, sums = torch.empty_like(x), floats(x, 2, x.shape[1])
    launch(x, *operands, dx, sums)
    return dx, *sums


def softmax(launch, x):
    out = torch.empty_like(x)
    launch(x, None, None, out)
    return (out,)


def cross_entropy(launch, x, targets):
    results = floats(x, len(x)), torch.empty_like(x)
    launch(x, targets, *results)
    return results


def quantize(dtype, launch, x):
    results = torch.empty_like(x, dtype=dtype), floats(x, len(x))
    launch(x, *results)
    return results


def tilings(case, values_a_thread=(4, 8, 16, 32)):
    """A row to a program at several numbers of warps, and several rows if they are short."""
    block = next_power_of_2(case.columns)
    if block > LONGEST_HELD:
        return []
    shapes = {(1, min(max(block // 32 // values, 1), 32)) for values in values_a_thread}
    if block <= 1024:
        heights = (tile // block for tile in (512, 2048, 4096))
        shapes |= {(rows, 4) for rows in heights if 1 < rows <= case.rows // 32}
    return [dict(ROWS=rows, BLOCK=block, num_warps=warps) for rows, warps in sorted(shapes)]


def held(kernel, case, **constants):
    return [partial(launch_held, kernel, **tiling, **constants) for tiling in tilings(case)]


def stepped(launch, case, steps):
    if case.columns < LONGEST_HELD:
        return []
    return [partial(launch, BLOCK=block, num_warps=warps) for block, warps in steps]


def backward_launches(case):
    if case.rows <= FEW_ROWS:
        return [partial(launch_small_backward, **tiling) for tiling in tilings(case, (8, 16, 32))]
    card = torch.cuda.get_device_properties(0)
    launches = []
    for tiling in tilings(case, (8, 16, 32)):
        # Each stage but the last holds a tile of `x` and of `dy` in shared memory.
        stage_bytes = 2 * tiling["ROWS"] * tiling["BLOCK"] * (2 if case.dtype == "bf16" else 4)
        deepest = min(3, 1 + (card.shared_memory_per_block_optin - 8192) // stage_bytes)
        launches += [
            partial(launch_backward, programs=programs, STAGES=stages, **tiling)
            for stages in {1, deepest}
            for programs in {
                card.multi_processor_count * max(1, warps // tiling["num_warps"])
                for warps in (8, 16, 32)
            }
        ]
    return launches


def forms(case):
    early = case.rows <= FEW_ROWS
    match case.workload:
        case "add_rms_norm":
            call, launches = add_rms_norm, held(kernels.add_rms_norm, case, EARLY=early)
        case "layer_norm":
            call, launches = layer_norm, held(kernels.layer_norm, case, EARLY=early)
            launches += stepped(partial(launch_looped, kernels.looped_layer_norm), case, LOOPS)
        case "layer_norm_backward":
            call, launches = layer_norm_backward, backward_launches(case)
        case "softmax" | "cross_entropy":
            call = softmax if case.workload == "softmax" else cross_entropy
            launches = held(kernels.softmax, case)
            launches += stepped(partial(launch_looped, kernels.looped_softmax), case, LOOPS)
            launches += stepped(launch_split_softmax, case, SPLITS)
        case quantizer:
            dtype = QUANTIZED[quantizer]
            call = partial(quantize, dtype)
            launches = held(kernels.quantize, case, LARGEST=LARGEST[dtype])
    return [partial(call, launch) for launch in launches]
