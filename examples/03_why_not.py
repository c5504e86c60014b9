"""Ask why an arm cannot do a task, then give it a stronger shoulder."""

import modsearch as ms

task = ms.make_task(modules="hebi", payload=0.5, goals=[{"name": "pick", "position": [0.5, 0.1, 0.2]}])

for shoulder in ("X5-1", "X8-9"):
    tube = "X5-tube-325-180"
    ids = ["X-base", "X5-1", "X5HeavyRightOutside", shoulder, tube, "X5-4", tube, "X5-1", "X-tool"]
    result = ms.evaluate(task.database.assemble(ids), task)
    if result.feasible:
        print(f"With {shoulder}: feasible, and it could carry {result.metrics['spare_payload']:.2f} kg more.")
    else:
        print(f"With {shoulder}: {result.reason}")
