# The lightest six-axis arm of HEBI's X series, out of 25 billion, that moves 0.5 kg between three stations.
format: 1
name: six-axis
modules: hebi
space:
  min_dof: 6
  max_dof: 6
  min_links_between_joints: 1
  max_links_between_joints: 1
  use: [
    X-base, X5Parallel,
    X5-1, X5-4, X5-9, X8-3, X8-9, X8-16,
    X5LightLeft, X5LightRight,
    X5HeavyLeftInside, X5HeavyLeftOutside, X5HeavyRightInside, X5HeavyRightOutside,
    X5-tube-175-0, X5-tube-175-90, X5-tube-175-180, X5-tube-175-270,
    X5-tube-325-0, X5-tube-325-90, X5-tube-325-180, X5-tube-325-270,
  ]
payload: 0.5
goals:
  - {name: feeder, position: [0.5, 0.15, 0.05], rpy: [180 deg, 0, 0]}
  - {name: camera, position: [0.1, -0.45, 0.45], rpy: [90 deg, 0, 0]}
  - {name: press, position: [-0.2, 0.4, 0.1], rpy: [180 deg, 0, 60 deg], force: [0, 0, -10]}
obstacles:
  - {name: bench, box: [1.6, 1.6, 0.04], position: [0, 0, -0.02]}
rank_by: mass
