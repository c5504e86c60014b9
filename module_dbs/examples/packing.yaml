# An arm on a bench takes 0.3 kg cartons from anywhere on a tray, and sets them down on a belt, all day.
format: 1
name: packing
modules: hebi
space:
  slots:
    - [X-base]
    - [X5-4, X5-9, X8-9]
    - [X5HeavyRightOutside, X5HeavyLeftInside, X5LightRight]
    - [X5-9, X8-9, X8-16]
    - &tubes [X5-tube-175-180, X5-tube-325-0, X5-tube-325-180, X5-tube-475-0, X5-tube-475-180]
    - [X5-4, X5-9, X8-9]
    - *tubes
    - [X5-1, X5-4]
    - [X5LightLeft, X5LightRight]
    - [X5-1, X5-4]
    - [X5LightLeft, X5LightRight, null]   # the sixth axis may be left out
    - [X5-1, X5-4, null]
    - [X5Parallel]
torque: {hold: continuous, move: peak}
payload: {mass: 0.3, shapes: {box: [0.06, 0.06, 0.04]}}
tolerance: {position: 0.002}
uncertainty: {position: 0.01}
goals:
  - name: tray
    position: [0.35, -0.15, 0.06]
    region: {box: [0.15, 0.2, 0.04]}      # two layers of cartons
    axis: [0, 0, -1]
    approach: 0.04
    touches: [tray]
  - name: belt
    position: [0.15, 0.4, 0.12]
    axis: [0, 0, -1]
    approach: 0.04
    touches: [belt]
obstacles:
  - {name: bench, box: [1.2, 1.2, 0.04], position: [0.15, 0, -0.02]}
  - {name: tray, box: [0.23, 0.28, 0.02], position: [0.35, -0.15, 0.01]}
  - {name: belt, box: [0.8, 0.15, 0.1], position: [0.2, 0.4, 0.05]}
rank_by: mass
distinct: layout
