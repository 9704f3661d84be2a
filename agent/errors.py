"""The one kind of error that users see."""


class StomataError(Exception):
    """A problem that the user can fix. The message names the cause and is shown without a traceback."""
