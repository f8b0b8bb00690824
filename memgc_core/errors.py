"""Every failure that memgc explains to its user. Anything else is a bug."""


class MemgcError(Exception):
    """The root. Its message is complete, and can be shown without a traceback."""


class UsageError(MemgcError, ValueError):
    """A setting, argument or request that cannot be honoured."""


class NoSuchScopeError(UsageError):
    """No memory is in the scope that was asked for. The message names some other scopes."""


class StoreError(MemgcError):
    """The store could not be read or written."""


class StoreChangedError(StoreError):
    """Another program wrote during a transaction. Nothing was written, so it can be retried."""


class StateError(MemgcError):
    """The journal and remembered decisions could not be read or written."""
