"""Checks and times the peers that are written in Python.

Reads every case from standard input, as JSON, and writes `{case: {peer: seconds a call}}`.
Compiling takes most of the time, so workers do it side by side. Once all have finished, each in
turn has the GPU to itself.
"""

import json
import multiprocessing
import os
import sys
import time
from collections import defaultdict

import torch

import worker
from cases import Case

WORKER_GPU_BYTES = 5 << 30
SPARE_CORES = 2


def grouped(cases):
    """Cases that share Triton's kernels go to one worker. The slowest to compile come first."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.workload, case.dtype, case.columns].append(case)
    return sorted(
        groups.values(),
        key=lambda group: (group[0].workload.endswith("backward"), len(group), group[0].columns),
        reverse=True,
    )


def start(context, groups, taken):
    ours, theirs = context.Pipe()
    context.Process(target=worker.serve, args=(groups, taken, theirs), daemon=True).start()
    theirs.close()
    return ours


def ask(pipe, request):
    """A worker that has crashed gives nothing, and the report names what is missing."""
    try:
        pipe.send(request)
        return pipe.recv()
    except (EOFError, OSError):
        return {}


def main():
    cases = [Case(**fields) for fields in json.load(sys.stdin)]
    groups = grouped(cases)
    fit = torch.cuda.get_device_properties(0).total_memory // WORKER_GPU_BYTES
    count = max(1, min(len(groups), fit, len(os.sched_getaffinity(0)) - SPARE_CORES))
    worker.say(f"PyTorch {torch.__version__}: {len(cases)} cases on {count} workers")

    began = time.monotonic()
    context = multiprocessing.get_context("spawn")
    taken = context.Value("i", 0)
    pipes = [start(context, groups, taken) for _ in range(count)]
    for pipe in pipes:
        ask(pipe, "ready?")
    worker.say(f"compiled and checked after {time.monotonic() - began:.0f} s")

    seconds = {}
    for pipe in pipes:
        seconds |= ask(pipe, "time")
    worker.say(f"timed after {time.monotonic() - began:.0f} s")
    json.dump(seconds, sys.stdout)
    for process in multiprocessing.active_children():
        process.kill()


if __name__ == "__main__":
    main()
