# For a learned policy with no recipe of its own: imitation of the central expert.
n: [6]
evaluate_every: 20
evaluation_episodes: 100
imitation: {steps: 1000000, learning_rate: 3.0e-3, worlds: 2, robots: 512, minibatches: 25}
