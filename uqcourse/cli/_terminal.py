"""Printing text that other people chose."""


def say(line: str) -> None:
    """Print a line with spaces for control characters, so that it cannot steer the terminal."""
    print("".join(letter if letter.isprintable() else " " for letter in line))
