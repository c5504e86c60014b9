import pytest

from modsearch.biomech import Walker, sweep_pushes
from modsearch.errors import ModsearchError


@pytest.fixture(scope="package", autouse=True)
def solutions_folder(tmp_path_factory):
    """An empty cache for these tests: the first solve is a real one, and the later ones start from it."""
    folder = tmp_path_factory.mktemp("cache")
    try:
        from modsearch.biomech.push_recovery import store
    except ModsearchError as error:
        pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "cache_folder", lambda: folder)
        yield folder


@pytest.fixture(scope="package")
def sweep(solutions_folder):
    return sweep_pushes([0, 100, 200, 300])


@pytest.fixture(scope="package")
def small_sweep(solutions_folder):
    return sweep_pushes([100], walker=Walker(height=1.6, mass=55))
