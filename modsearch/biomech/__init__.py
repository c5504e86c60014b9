"""Human movement, studied with the mechanics that the robots use."""

from typing import TYPE_CHECKING

# The public names. Each loads on first use, so that one study does not import what only another needs.
if TYPE_CHECKING:
    from modsearch.biomech.muscle_arm.load import load_muscle_arm as load_muscle_arm
    from modsearch.biomech.muscle_arm.load import make_muscle_arm as make_muscle_arm
    from modsearch.biomech.muscle_arm.model import MuscleArm as MuscleArm
    from modsearch.biomech.muscle_arm.study import study_muscle_arm as study_muscle_arm
    from modsearch.biomech.push_recovery.fitting import fit_step as fit_step
    from modsearch.biomech.push_recovery.push import Push as Push
    from modsearch.biomech.push_recovery.recording import Recording as Recording
    from modsearch.biomech.push_recovery.recording import load_recording as load_recording
    from modsearch.biomech.push_recovery.sizing import size_joints as size_joints
    from modsearch.biomech.push_recovery.sweep import sweep_pushes as sweep_pushes
    from modsearch.biomech.push_recovery.walker import Walker as Walker
else:
    from modsearch.lazy import lazy_names

    __all__, __getattr__, __dir__ = lazy_names(__name__, __file__)
