# An arm on a bench takes 0.8 kg tins from a tray and pushes them onto two boards of a shelf.
format: 1
name: shelf
modules: hebi
space:
  slots:
    - [X-base]
    - [X5-4, X5-9, X8-9]
    - [X5HeavyRightOutside, X5HeavyLeftInside]
    - [X5-9, X8-9, X8-16]
    - &tubes [X5-tube-175-180, X5-tube-325-0, X5-tube-325-180, X5-tube-475-0, X5-tube-475-180]
    - [X5-4, X5-9, X8-9, X8-16]
    - *tubes
    - [X5-1, X5-4, X5-9]
    - [X5LightLeft, X5LightRight]
    - [X5-1, X5-4]
    - [X5LightLeft, X5LightRight, null]   # the sixth axis may be left out
    - [X5-1, X5-4, null]
    - [X5Parallel]
payload: 0.8
goals:
  - {name: tray, position: [0.1, -0.45, 0.06], rpy: [180 deg, 0, 0]}
  - {name: lower board, position: [0.62, 0.1, 0.27], rpy: [0, 90 deg, 0], force: [5, 0, 0]}
  - {name: upper board, position: [0.62, -0.1, 0.57], rpy: [0, 90 deg, 0], force: [5, 0, 0]}
obstacles:
  - {name: bench, box: [1.4, 1.4, 0.04], position: [0.2, 0, -0.02]}
  - {name: lower board, box: [0.25, 0.7, 0.02], position: [0.675, 0, 0.19]}
  - {name: upper board, box: [0.25, 0.7, 0.02], position: [0.675, 0, 0.49]}
  - {name: top, box: [0.25, 0.7, 0.02], position: [0.675, 0, 0.79]}
  - {name: left side, box: [0.25, 0.02, 0.8], position: [0.675, 0.36, 0.4]}
  - {name: right side, box: [0.25, 0.02, 0.8], position: [0.675, -0.36, 0.4]}
  - {name: back, box: [0.02, 0.74, 0.8], position: [0.81, 0, 0.4]}
rank_by: mass
