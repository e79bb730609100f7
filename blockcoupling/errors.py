"""The failures that users see as a message, not as a traceback."""


class InputError(ValueError):
    """Bad input, or input past a stated limit. The command exits with 2."""


class RunError(RuntimeError):
    """A computation could not be finished, so there is no verdict. Exits with 1; `check` with 2."""


class SchedulerError(InputError):
    """The cluster cannot be used, whatever the problem."""
