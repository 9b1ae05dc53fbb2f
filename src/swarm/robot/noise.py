"""Measuring the noise in a series of positions, and averaging it out."""

import math

#: The noise is learned from this many readings, and then followed slowly.
NOISE_READINGS = 20
MAX_NOISE = 0.05
#: For noise of deviation 1 on each axis, the mean size of a position's second difference.
_SECOND_DIFFERENCE = math.sqrt(3 * math.pi)
#: Less noise than this, in metres, disturbs nothing, and such readings are taken as they are.
QUIET = 0.004
#: The variance that a prediction gains for each metre driven, in square metres.
DRIFT_VARIANCE = 0.004
#: Each reading counts for at least this share, so that a slow push is still followed.
LEAST_GAIN = 0.03
#: A reading that is this many deviations from its prediction has really moved.
OUTLIER = 5.0


class NoiseEstimate:
    def __init__(self) -> None:
        #: On each axis, in metres.
        self.deviation = 0.0
        self._readings, self._surprise = 0, 0j

    @property
    def is_learned(self) -> bool:
        return self._readings >= NOISE_READINGS

    def add(self, surprise: complex) -> None:
        """`surprise` is a reading less its prediction from the last. A steady one is no noise."""
        sample = abs(surprise - self._surprise) / _SECOND_DIFFERENCE
        if self.is_learned:
            # A jump must not pass for noise.
            sample = min(sample, 3 * self.deviation + 0.003)
        self._surprise, self._readings = surprise, self._readings + 1
        change = min(sample, MAX_NOISE) - self.deviation
        self.deviation += change / min(self._readings, NOISE_READINGS)


class PositionFilter:
    """A Kalman filter with one variance for both axes. It averages most while the robot stands."""

    def __init__(self) -> None:
        self._variance = 0.0

    def blend(self, predicted: complex, measured: complex, driven: float, noise: float) -> complex:
        """`driven` is the metres since the last reading, and `noise` the readings' deviation."""
        variance = self._variance + DRIFT_VARIANCE * driven
        if noise < QUIET or abs(measured - predicted) > OUTLIER * math.sqrt(variance + noise**2):
            self._variance = noise**2
            return measured
        gain = max(variance / (variance + noise**2), LEAST_GAIN)
        self._variance = gain * noise**2
        return predicted + gain * (measured - predicted)
