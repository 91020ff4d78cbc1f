"""The workloads in Triton, compiled for each width `N`.

A plain kernel holds `ROWS` rows in registers. A `looped` one reads its row twice, `BLOCK` values at
a time. `EARLY` loads the weights before the reduction, which hides their latency and costs
registers.
"""

import triton
import triton.language as tl

import cases

RMS_NORM_EPSILON = tl.constexpr(cases.RMS_NORM_EPSILON)
LAYER_NORM_EPSILON = tl.constexpr(cases.LAYER_NORM_EPSILON)
LEAST_MAGNITUDE = tl.constexpr(cases.LEAST_MAGNITUDE)
LOWEST = tl.constexpr(float("-inf"))
# Adding it leaves the nearest integer in a float's low bits.
ROUNDER = tl.constexpr(1.5 * 2**23)

# One compilation serves every number of rows.
any_rows = triton.jit(do_not_specialize=["rows"])


@triton.jit
def tile(index, rows, N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    row = index * ROWS + tl.arange(0, ROWS)
    column = tl.arange(0, BLOCK)[None, :]
    return row, column, row[:, None] * N + column, (row[:, None] < rows) & (column < N)


@triton.jit
def load(pointers, mask, other: tl.constexpr = 0.0, eviction: tl.constexpr = None):
    return tl.load(pointers, mask, other, eviction_policy=eviction).to(tl.float32)


@triton.jit
def store_by_row(Values, row, rows, values):
    tl.store(Values + row[:, None], values, row[:, None] < rows)


@triton.jit
def row_sum(x):
    return tl.sum(x, 1, keep_dims=True)


@any_rows
def add_rms_norm(
    X, Residual, Weight, Out, rows,
    N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr, EARLY: tl.constexpr,
):  # fmt: skip
    _, column, at, inside = tile(tl.program_id(0), rows, N, ROWS, BLOCK)
    if EARLY:
        weight = load(Weight + column, column < N)
    rounded = (load(X + at, inside) + load(Residual + at, inside)).to(Residual.dtype.element_ty)
    tl.store(Residual + at, rounded, inside)
    total = rounded.to(tl.float32)
    scale = tl.rsqrt(row_sum(total * total) / N + RMS_NORM_EPSILON)
    if not EARLY:
        weight = load(Weight + column, column < N)
    tl.store(Out + at, total * scale * weight, inside)


@any_rows
def layer_norm(
    X, Weight, Bias, Out, Means, Scales, rows,
    N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr, EARLY: tl.constexpr,
):  # fmt: skip
    row, column, at, inside = tile(tl.program_id(0), rows, N, ROWS, BLOCK)
    x = load(X + at, inside)
    if EARLY:
        weight, bias = load(Weight + column, column < N), load(Bias + column, column < N)
    mean = row_sum(x) / N
    centred = tl.where(column < N, x - mean, 0.0)
    scale = tl.rsqrt(row_sum(centred * centred) / N + LAYER_NORM_EPSILON)
    if not EARLY:
        weight, bias = load(Weight + column, column < N), load(Bias + column, column < N)
    tl.store(Out + at, centred * scale * weight + bias, inside)
    store_by_row(Means, row, rows, mean)
    store_by_row(Scales, row, rows, scale)


@triton.jit
def looped_layer_norm(X, Weight, Bias, Out, Means, Scales, N: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    X += row * N
    Out += row * N
    # Measuring from one of the row's values keeps a single pass accurate.
    origin = tl.load(X).to(tl.float32)
    sums, squares = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK], tl.float32)
    for step in range(tl.cdiv(N, BLOCK)):
        column = step * BLOCK + tl.arange(0, BLOCK)
        x = tl.where(column < N, load(X + column, column < N, 0.0, "evict_last") - origin, 0.0)
        sums += x
        squares += x * x
    shift = tl.sum(sums) / N
    mean = origin + shift
    scale = tl.rsqrt(tl.sum(squares) / N - shift * shift + LAYER_NORM_EPSILON)
    tl.store(Means + row, mean)
    tl.store(Scales + row, scale)
    # Backwards, as the end of the row is the likeliest to be cached.
    for step in range(tl.cdiv(N, BLOCK)):
        column = (tl.cdiv(N, BLOCK) - 1 - step) * BLOCK + tl.arange(0, BLOCK)
        normal = (load(X + column, column < N, 0.0, "evict_first") - mean) * scale
        weight, bias = load(Weight + column, column < N), load(Bias + column, column < N)
        tl.store(Out + column, normal * weight + bias, column < N)


@triton.jit
def backward_operands(X, Dy, Means, Scales, row, rows, at, inside):
    mean, scale = load(Means + row, row < rows)[:, None], load(Scales + row, row < rows)[:, None]
    return (load(X + at, inside) - mean) * scale, load(Dy + at, inside), scale


@triton.jit
def input_gradient(normal, weighted, scale, N: tl.constexpr):
    return scale * (weighted - row_sum(weighted) / N - normal * (row_sum(weighted * normal) / N))


@any_rows
def layer_norm_backward(
    X, Dy, Weight, Means, Scales, Dx, Partials, rows,
    N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr, STAGES: tl.constexpr,
):  # fmt: skip
    """Each program keeps the column sums of its rows, for `sum_partials` to add up."""
    program, columns = tl.program_id(0), tl.arange(0, BLOCK)
    weight = tl.load(Weight + columns[None, :], columns[None, :] < N, 0.0)
    dweight, dbias = tl.zeros([ROWS, BLOCK], tl.float32), tl.zeros([ROWS, BLOCK], tl.float32)
    for index in tl.range(program, tl.cdiv(rows, ROWS), tl.num_programs(0), num_stages=STAGES):
        row, _, at, inside = tile(index, rows, N, ROWS, BLOCK)
        normal, dy, scale = backward_operands(X, Dy, Means, Scales, row, rows, at, inside)
        tl.store(Dx + at, input_gradient(normal, dy * weight.to(tl.float32), scale, N), inside)
        dweight += dy * normal
        dbias += dy
    Partials += program * 2 * N + columns
    tl.store(Partials, tl.sum(dweight, 0), columns < N)
    tl.store(Partials + N, tl.sum(dbias, 0), columns < N)


@any_rows
def sum_partials(Partials, Sums, rows, N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    column = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    sums = tl.zeros([ROWS, BLOCK], tl.float32)
    for first in range(0, rows, ROWS):
        row = first + tl.arange(0, ROWS)[:, None]
        sums += load(Partials + row * N + column[None, :], (row < rows) & (column[None, :] < N))
    tl.store(Sums + column, tl.sum(sums, 0), column < N)


@triton.jit
def sum_strip(
    X, Dy, Means, Scales, Sums, strip, rows,
    N: tl.constexpr, ROWS: tl.constexpr, STRIP: tl.constexpr,
):  # fmt: skip
    row, column = tl.arange(0, ROWS), strip * STRIP + tl.arange(0, STRIP)
    at, inside = row[:, None] * N + column[None, :], (row[:, None] < rows) & (column[None, :] < N)
    normal, dy, _ = backward_operands(X, Dy, Means, Scales, row, rows, at, inside)
    tl.store(Sums + column, tl.sum(dy * normal, 0), column < N)
    tl.store(Sums + N + column, tl.sum(dy, 0), column < N)


@any_rows
def small_layer_norm_backward(
    X, Dy, Weight, Means, Scales, Dx, Sums, rows,
    N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr, STRIP: tl.constexpr,
):  # fmt: skip
    """One launch for up to `ROWS` rows: a program for each, then one for each strip of columns."""
    program = tl.program_id(0)
    if program < rows:
        row, column, at, inside = tile(program, rows, N, 1, BLOCK)
        normal, dy, scale = backward_operands(X, Dy, Means, Scales, row, rows, at, inside)
        weighted = dy * load(Weight + column, column < N)
        tl.store(Dx + at, input_gradient(normal, weighted, scale, N), inside)
    else:
        sum_strip(X, Dy, Means, Scales, Sums, program - rows, rows, N, ROWS, STRIP)


# Given `Targets` and `Losses`, each softmax is a cross-entropy with its gradient.


@any_rows
def softmax(
    X, Targets, Losses, Out, rows, N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr
):
    row, column, at, inside = tile(tl.program_id(0), rows, N, ROWS, BLOCK)
    x = load(X + at, inside, LOWEST)
    if Targets is not None:
        target = tl.load(Targets + row, row < rows, 0).to(tl.int32)
        chosen = load(X + row * N + target, row < rows)
    top = tl.max(x, 1, keep_dims=True)
    powers = tl.exp(x - top)
    total = row_sum(powers)
    out = powers * (1.0 / total)
    if Targets is not None:
        store_by_row(Losses, row, rows, top + tl.log(total) - chosen[:, None])
        out = tl.where(column == target[:, None], out - 1.0, out)
    tl.store(Out + at, out, inside)


@triton.jit
def top_and_total(x):
    top = tl.max(x)
    return top, tl.sum(tl.exp(x - top))


@triton.jit
def store_loss(X, Targets, Losses, row, log_total, N: tl.constexpr):
    if Targets is not None:
        tl.store(Losses + row, log_total - tl.load(X + row * N + tl.load(Targets + row)))


@triton.jit
def store_softmax(X, Targets, Out, row, at, inside, log_total, N: tl.constexpr):
    out = tl.exp(load(X + at, inside, 0.0, "evict_first") - log_total)
    if Targets is not None:
        out = tl.where(at == row * N + tl.load(Targets + row).to(tl.int32), out - 1.0, out)
    tl.store(Out + at, out, inside)


@triton.jit
def looped_softmax(X, Targets, Losses, Out, N: tl.constexpr, BLOCK: tl.constexpr):
    """Rows of any width get wide accesses, in an aligned body between two short edges."""
    BODY: tl.constexpr = (N - 8) // 8 * 8
    row = tl.program_id(0)
    body = (row * N + 7) // 8 * 8
    edge = row * N + tl.arange(0, 16)
    edge = tl.where(edge < body, edge, edge + BODY)
    in_edge = tl.arange(0, 16) < N - BODY

    top, total = top_and_total(load(X + edge, in_edge, LOWEST))
    for step in range(tl.cdiv(BODY, BLOCK)):
        column = step * BLOCK + tl.arange(0, BLOCK)
        x = load(X + (body + column), column < BODY, LOWEST, "evict_last")
        higher = tl.maximum(top, tl.max(x))
        total = total * tl.exp(top - higher) + tl.sum(tl.exp(x - higher))
        top = higher
    log_total = top + tl.log(total)

    store_loss(X, Targets, Losses, row, log_total, N)
    store_softmax(X, Targets, Out, row, edge, in_edge, log_total, N)
    # Backwards, as the end of the row is the likeliest to be cached.
    for step in range(tl.cdiv(BODY, BLOCK)):
        column = (tl.cdiv(BODY, BLOCK) - 1 - step) * BLOCK + tl.arange(0, BLOCK)
        store_softmax(X, Targets, Out, row, body + column, column < BODY, log_total, N)


@triton.jit
def part_of_row(N: tl.constexpr, BLOCK: tl.constexpr):
    part, row = tl.program_id(0), tl.program_id(1)
    column = part * BLOCK + tl.arange(0, BLOCK)
    return part, row, row * N + column, column < N


@triton.jit
def softmax_parts(X, Parts, N: tl.constexpr, BLOCK: tl.constexpr):
    """The logarithm of each part's total, for `split_softmax`."""
    part, row, at, inside = part_of_row(N, BLOCK)
    top, total = top_and_total(load(X + at, inside, LOWEST))
    tl.store(Parts + row * tl.num_programs(0) + part, top + tl.log(total))


@triton.jit
def split_softmax(
    X, Targets, Losses, Out, Parts, N: tl.constexpr, BLOCK: tl.constexpr, PARTS: tl.constexpr
):
    part, row, at, inside = part_of_row(N, BLOCK)
    parts, count = tl.arange(0, PARTS), tl.num_programs(0)
    top, total = top_and_total(load(Parts + row * count + parts, parts < count, LOWEST))
    log_total = top + tl.log(total)
    store_softmax(X, Targets, Out, row, at, inside, log_total, N)
    if part == 0:
        store_loss(X, Targets, Losses, row, log_total, N)


@any_rows
def quantize(
    X, Out, Scales, rows,
    N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr, LARGEST: tl.constexpr,
):  # fmt: skip
    row, _, at, inside = tile(tl.program_id(0), rows, N, ROWS, BLOCK)
    x = load(X + at, inside)
    scale = tl.maximum(tl.max(tl.abs(x), 1, keep_dims=True), LEAST_MAGNITUDE) / LARGEST
    scaled = x * (1.0 / scale)
    if Out.dtype.element_ty == tl.int8:
        tl.store(Out + at, (scaled + ROUNDER).to(tl.int32, bitcast=True).to(tl.int8), inside)
    else:
        tl.store(Out + at, scaled.to(Out.dtype.element_ty), inside)
    store_by_row(Scales, row, rows, scale)
