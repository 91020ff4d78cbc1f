"""A case, and its random operands."""

from dataclasses import dataclass
from pathlib import Path

import torch

DEVICE = "cuda"
DTYPES = {"bf16": torch.bfloat16, "f32": torch.float32, "complex": torch.complex64}
RMS_NORM_EPSILON = 1e-6
LAYER_NORM_EPSILON = 1e-5
LEAST_MAGNITUDE = 1e-12
# The type that each quantiser writes.
QUANTIZED = {"quantize_i8": torch.int8, "quantize_e4m3": torch.float8_e4m3fn}
LARGEST = {torch.int8: 127.0, torch.float8_e4m3fn: 448.0}


@dataclass
class Case:
    """`Request` in `src/python.rs`."""

    name: str
    workload: str
    dtype: str
    rows: int
    columns: int
    layout: dict | None
    launches: int
    peers: list[str]

    def random(self, *shape):
        # A mean of zero would hide a norm that does not subtract it.
        return torch.empty(shape, dtype=DTYPES[self.dtype], device=DEVICE).normal_(0.5)

    def operands(self):
        """New values at each call, in the order of the workload's parameters."""
        match self.layout:
            case {"tensor": extents}:
                return dict(x=self.random(*extents))
            case {"offsets": path}:
                offsets = torch.frombuffer(bytearray(Path(path).read_bytes()), dtype=torch.int32)
                return dict(x=self.random(int(offsets[-1])), offsets=offsets.to(DEVICE))
        rows, columns = self.rows, self.columns
        x = self.random(rows, columns)
        match self.workload:
            case "add_rms_norm":
                return dict(x=x, residual=self.random(rows, columns), weight=self.random(columns))
            case "layer_norm":
                return dict(x=x, weight=self.random(columns), bias=self.random(columns))
            case "layer_norm_backward":
                dy, weight = self.random(rows, columns), self.random(columns)
                _, means, scales = torch.native_layer_norm(
                    x, [columns], None, None, LAYER_NORM_EPSILON
                )
                return dict(x=x, dy=dy, weight=weight, means=means, scales=scales)
            case "cross_entropy":
                return dict(x=x, targets=torch.randint(columns, (rows, 1), device=DEVICE))
            case _:
                return dict(x=x)
