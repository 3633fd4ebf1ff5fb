import pytest

from partsight.training._threads import ThreadCount


def steps_in(seconds, threads, step_seconds):
    steps = 0
    while seconds > 0:
        seconds -= step_seconds[threads.current]
        threads.after_step(step_seconds[threads.current])
        steps += 1
    return steps


@pytest.mark.parametrize(
    "step_seconds",
    [
        {1: 0.05},
        {1: 0.05, 2: 0.03},
        {1: 0.05, 2: 0.2},
        {1: 0.08, 2: 0.05, 4: 0.3, 8: 0.9},
        {1: 0.09, 3: 0.04, 6: 0.4, 2: 0.05, 4: 0.3},
    ],
)
def test_training_is_nearly_as_fast_as_with_the_best_count_of_threads(step_seconds):
    assert steps_in(600, ThreadCount(max(step_seconds)), step_seconds) > 0.88 * 600 / min(step_seconds.values())


def test_threads_come_back_when_the_other_program_ends():
    threads = ThreadCount(2)
    steps_in(100, threads, {1: 0.05, 2: 0.2})
    assert steps_in(300, threads, {1: 0.05, 2: 0.025}) > 0.9 * 300 / 0.025
