"""Reasons not to load a file that may well be whole. Each message follows the file's name."""


class RefusedError(ValueError):
    pass


class TooLargeError(RefusedError):
    pass
