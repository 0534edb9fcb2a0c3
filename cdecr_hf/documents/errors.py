"""The one error that users are meant to read."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message says where, what, and what to do."""
