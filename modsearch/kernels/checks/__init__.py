"""What a posture must pass: torques, metrics and the capsule screen."""
