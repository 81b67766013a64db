"""Checks a value that the user chose."""


def check_choice(what: str, value: object, choices: tuple[object, ...]) -> None:
    # By type too, since False == 0.
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ValueError(f"unknown value {value!r} for {what}; the known ones are {', '.join(map(repr, choices))}")
