"""Find the best serial arm that a set of robot modules can build."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

# The public names. Each loads on first use, so that `import modsearch` and `modsearch --help` stay instant.
if TYPE_CHECKING:
    from modsearch.analysis.analysis import Analysis as Analysis
    from modsearch.analysis.analysis import analyze as analyze
    from modsearch.checking.database import check_db as check_db
    from modsearch.engine.kit import find_kit as find_kit
    from modsearch.engine.search import search as search
    from modsearch.errors import ModsearchError as ModsearchError
    from modsearch.errors import ModsearchWarning as ModsearchWarning
    from modsearch.evaluation.single_arm import evaluate as evaluate
    from modsearch.exporting.files import export_scene as export_scene
    from modsearch.exporting.files import export_trajectory as export_trajectory
    from modsearch.formats.export import export_assembly as export_assembly
    from modsearch.formats.hrdf.reader import load_hrdf as load_hrdf
    from modsearch.formats.load_arm import load_fixed_arm as load_fixed_arm
    from modsearch.formats.load_database import load_db as load_db
    from modsearch.formats.load_database import make_db as make_db
    from modsearch.formats.load_task import load_task as load_task
    from modsearch.formats.load_task import make_task as make_task
    from modsearch.formats.native.database_writer import save_db as save_db
    from modsearch.metrics.custom import Candidate as Candidate
    from modsearch.metrics.custom import Metric as Metric
    from modsearch.report.page import write_report as write_report
    from modsearch.results.kit import Kit as Kit
    from modsearch.results.result import Result as Result
    from modsearch.results.result import SearchResult as SearchResult
    from modsearch.robot.assembly import Assembly as Assembly
    from modsearch.robot.database import Database as Database
    from modsearch.runs.kit import load_kit as load_kit
    from modsearch.runs.reader import load_run as load_run
    from modsearch.space.liu import Indices as Indices
    from modsearch.space.liu import Science2019 as Science2019
    from modsearch.space.liu import alphanumeric_sort_db as alphanumeric_sort_db
    from modsearch.space.space import Space as Space
    from modsearch.tasks.task import Task as Task
else:
    from modsearch.lazy import lazy_names

    __all__, __getattr__, __dir__ = lazy_names(__name__, __file__)
