"""A step that is recorded once and then replayed, since on a GPU each launch costs."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

type Step = Callable[[Tensor], Sequence[Tensor]]

_REHEARSALS = 3


def replayed(step: Step, example: Tensor) -> Step:
    """For inputs of the example's shape. Each call overwrites the last one's outputs."""
    given, stream, graph = example.clone(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_REHEARSALS):  # whatever compiles or tunes itself must do so first
            step(given)
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph, stream=stream):
        outputs = step(given)

    def replay(values: Tensor) -> Sequence[Tensor]:
        given.copy_(values)
        graph.replay()
        return outputs

    return replay
