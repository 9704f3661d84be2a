"""The errors that users see."""


class StomataError(Exception):
    """A problem that the user can fix. The message names the cause and is shown without a traceback."""


def describe(error: BaseException) -> str:
    """One line for any exception, with its type where the message was not written for users."""
    return str(error) if isinstance(error, StomataError) else f"{type(error).__name__}: {error}"
