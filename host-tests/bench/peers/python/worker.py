"""One process's share of the cases: it compiles and checks them, and times them when told to."""

import contextlib
import functools
import os
import sys
from collections import defaultdict

import torch

import references
import torch_peers
from timing import Replay

# Graphs with more values than this hold too much memory to be captured ahead of their turn.
SMALL_VALUES = 1 << 21


def say(message):
    print(message, file=sys.stderr, flush=True)


@contextlib.contextmanager
def reporting(case, peer):
    try:
        yield
    except Exception as error:
        say(f"FAILED {peer} on {case.name}: {type(error).__name__}: {str(error)[:600]}")


def forms(case, peer):
    """The ways in which a peer can do a case. It is credited with the fastest."""
    if peer == "triton":
        # Only here, so that PyTorch can be timed without Triton.
        import triton_peers

        return triton_peers.forms(case)
    return torch_peers.forms(case, peer)


def prepare(case):
    """Yields each form that is right, as its peer's name and a function that gives its `Replay`."""
    for peer in case.peers:
        with reporting(case, peer):
            for form in forms(case, peer):
                with reporting(case, peer):
                    references.check(case, form)
                    replay = functools.partial(Replay, case, form)
                    if case.rows * case.columns <= SMALL_VALUES:
                        replay = functools.cache(replay)
                        replay()
                    yield peer, replay


def release_memory(case):
    if case.rows * case.columns > SMALL_VALUES:
        with reporting(case, "freeing memory"):
            torch.cuda.empty_cache()


def take(groups, taken):
    while True:
        with taken.get_lock():
            index = taken.value
            taken.value += 1
        if index >= len(groups):
            return
        yield from groups[index]


def serve(groups, taken, pipe):
    # Standard output is for the results alone.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    torch.set_num_threads(1)
    # The default stream cannot be captured.
    torch.cuda.set_stream(torch.cuda.Stream())

    prepared = []
    for case in take(groups, taken):
        prepared.append((case, list(prepare(case))))
        release_memory(case)
    torch.cuda.synchronize()
    pipe.recv()
    pipe.send("ready")

    pipe.recv()
    best = defaultdict(dict)
    for case, replays in prepared:
        for peer, replay in replays:
            with reporting(case, peer):
                seconds = replay().seconds()
                best[case.name][peer] = min(seconds, best[case.name].get(peer, seconds))
        release_memory(case)
    pipe.send(best)
    # Tearing the context down would disturb the next worker's timing, so wait to be ended.
    pipe.poll(None)
