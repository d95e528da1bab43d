"""Versions of Python and of installed distributions.

This module also runs in hpdex's interpreter: Python 3.13, without fastprune.
"""

import platform
from importlib import metadata


def get_version(distribution):
    """Return the installed version of `distribution`, or None if it is not installed."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def describe_versions(*distributions):
    """Return the versions of this interpreter and of `distributions`, separated by commas."""
    versions = (f"{name} {get_version(name) or 'not installed'}" for name in distributions)
    return ", ".join([f"Python {platform.python_version()}", *versions])
