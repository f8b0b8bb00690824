"""Turning what database clients raise into messages for people."""

from collections.abc import Iterator
from contextlib import contextmanager

from memgc_core.errors import MemgcError, StoreError
from memgc_core.secrets.addresses import without_password, without_secrets_of


@contextmanager
def explained(location: str, action: str = "read") -> Iterator[None]:
    """The clients share no base class for errors, and may quote a password in any of them."""
    try:
        yield
    except MemgcError:
        raise
    except Exception as error:
        cause = without_secrets_of(location, str(error)) or type(error).__name__
        cause = " ".join(cause.split()).rstrip(".")
        raise StoreError(f"Cannot {action} {without_password(location)}: {cause}.") from None


def in_use_error(store: object, user: str) -> StoreError:
    return StoreError(
        f"{store} is in use by {user}, so nothing was written. Stop the agent and try again. "
        "Decisions made in a review are kept: `memgc apply` commits them."
    )


def refusal_error(store: object, reason: str) -> StoreError:
    return StoreError(f"memgc does not write to {store}: {reason}. Nothing was changed.")
