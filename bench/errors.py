"""Exceptions of the benchmarks."""


class UsageError(Exception):
    """An argument or environment variable is invalid. The command exits with code 2."""


class RemoteError(Exception):
    """A request raised an exception in a worker process, which is still running."""
