"""The error that users are meant to read."""


class TwinlightError(ValueError):
    """Something the user can fix. The message names the file or setting, the cause and the fix."""
