import numpy as np

from modsearch.metrics.registry import ON_REQUEST
from modsearch.reference.statics import measure_task
from tests.problems import small_task


def test_goals_that_are_measured_together_have_the_figures_of_each_alone():
    loads = [{}, {"force": [0, 3, 0]}, {}, {"payload": 2}, {"force": [0, 3, 0], "frame": "tool"}, {"payload": 2}, {}]
    task = small_task(goals=[{"position": [0.3, 0.01 * k, 0.2], **load} for k, load in enumerate(loads)])
    chains = [task.adjust(arm).chain for arm in task.space.sample(3, 0)]
    postures = np.random.default_rng(0).uniform(-2, 2, (3, len(loads), 4))
    for k, together in enumerate(measure_task(chains, np.eye(4), task, postures, ON_REQUEST)):
        (alone,) = measure_task(chains, np.eye(4), task.only(task.goals[k]), postures[:, k : k + 1], ON_REQUEST)
        assert together.metrics.keys() == alone.metrics.keys()
        pairs = [*zip(together._replace(metrics=0), alone._replace(metrics=0), strict=True)]
        for ours, theirs in [*pairs, *zip(together.metrics.values(), alone.metrics.values(), strict=True)]:
            assert np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, 1e-9, 1e-12)
