"""The two kinds of failure that users see as a message, not as a traceback."""


class SwarmError(Exception):
    """A run could not go on."""

    exit_status = 1


class InputError(SwarmError):
    """An argument or a file is wrong."""

    exit_status = 2
