"""The base of every error that a user can put right."""


class RigdError(Exception):
    """Its message is one line that names the cause and the cure; no traceback is shown."""
