"""Times PyTorch. Reads `workload rows columns` lines, and answers each with seconds a call."""

import statistics
import sys

import torch
import torch.nn.functional as F

WORKLOADS = {
    "row_sum": lambda x, w, b: x.sum(1),
    # The nearest that is one kernel: `(x * x).sum(1)` would write the squares to memory.
    "row_sum_of_squares": lambda x, w, b: torch.linalg.vector_norm(x, dim=1),
    "complex_row_mean": lambda x, w, b: x.mean(1),
    "row_argmax": lambda x, w, b: x.argmax(1),
    "shared_tile_max": lambda x, w, b: x.amax(1),
    "softmax": lambda x, w, b: x.softmax(1),
    "layer_norm": lambda x, w, b: F.layer_norm(x, w.shape, w, b),
}


def seconds(call):
    events = [torch.cuda.Event(enable_timing=True) for _ in range(6)]
    for event in events:
        call()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(a.elapsed_time(b) for a, b in zip(events, events[1:])) / 1000


torch.cuda.init()
print(f"pytorch {torch.__version__}", flush=True)
for line in sys.stdin:
    workload, rows, columns = line.split()
    dtype = torch.complex64 if workload.startswith("complex") else torch.float32
    values = torch.rand(int(rows), int(columns), dtype=dtype, device="cuda")
    weight, bias = torch.rand(2, int(columns), device="cuda")
    print(seconds(lambda: WORKLOADS[workload](values, weight, bias)), flush=True)
