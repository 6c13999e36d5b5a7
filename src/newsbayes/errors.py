"""The one exception that is shown to users without a traceback."""


class UserError(Exception):
    """A mistake that the user can fix. The message gives the cause and the fix in a line or two."""
