"""Opening a page in Chromium, and reading its 3D view."""

from contextlib import contextmanager

import numpy as np
import pytest

# The camera of the WebGL scene itself, which the layout only mirrors.
EYE = "Object.values(byId('view')._fullLayout.scene._scene.getCamera().eye)"
TRACES = "byId('view').data.map((trace) => trace.name)"
TOOL = "[...'xyz'].map((axis) => byId('view').data.find((trace) => trace.name === 'tool')[axis][0])"


@contextmanager
def watched_page(browser, **options):
    """A page on which any error, dialog or request beyond the file fails the test."""
    page, faults = browser.new_page(offline=True, **options), []
    page.set_default_timeout(120_000)

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(("file:", "blob:")), refuse)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not faults


def tool_point(result, q):
    return pytest.approx(result.assembly.chain.frames(q, result.base)[-1, :3, 3], abs=1e-5)


def box_of(page, name):
    """The corners (2, 3) of the box about a trace of the view."""
    trace = f"byId('view').data.find((trace) => trace.name === '{name}')"
    points = np.array(page.evaluate(f"[...'xyz'].map((axis) => {trace}[axis])"), float)
    return np.array([np.nanmin(points, axis=1), np.nanmax(points, axis=1)])
