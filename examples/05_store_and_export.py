"""Store a search, rank it again without searching, and write the winner's files into ./shelf."""

import modsearch as ms

task = ms.load_task("shelf")
# A second call resumes from the stored run.
ms.search(task, top=20, out="shelf/run")

cheapest = ms.load_run("shelf/run", rank_by="cost", top=3)
print(cheapest)  # It says that it is not complete: the search stopped at the 20 lightest arms.

winner = cheapest.results[0].assembly
ms.export_assembly(winner, "shelf/arm.urdf")
ms.export_assembly(winner, "shelf/parts.csv")
ms.write_report(cheapest, "shelf/report.html")
