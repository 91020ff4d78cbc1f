"""Times a call by replaying a graph, as `Gpu::replay_seconds` does."""

import itertools
import statistics

import torch

SAMPLES = 5


class Replay:
    """A graph of the case's launches. The form must have run before, so that it is compiled."""

    def __init__(self, case, form):
        self.launches = case.launches
        self.operands = case.operands()
        self.graph = torch.cuda.CUDAGraph()
        # Not `torch.cuda.graph`, which empties the allocator's cache each time.
        self.graph.capture_begin(capture_error_mode="relaxed")
        try:
            for _ in range(self.launches):
                form(*self.operands.values())
        finally:
            self.graph.capture_end()

    def seconds(self):
        """The median time of a call. The replay before the first event is the warm-up."""
        events = [torch.cuda.Event(enable_timing=True) for _ in range(SAMPLES + 1)]
        for event in events:
            self.graph.replay()
            event.record()
        torch.cuda.synchronize()
        gaps = (start.elapsed_time(end) for start, end in itertools.pairwise(events))
        return statistics.median(gaps) / 1000 / self.launches
