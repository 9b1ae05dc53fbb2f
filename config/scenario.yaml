# An example for --scenario: three robots in a corner, and three landmarks far from it.
robots: [[-1.8, -1.8], [-1.4, -1.7], [-1.7, -1.3]]
landmarks: [[1.5, 1.5], [1.5, -1.0], [-1.0, 1.4]]
