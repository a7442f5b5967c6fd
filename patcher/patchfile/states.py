"""What a patch can be on one install."""

from enum import StrEnum


class State(StrEnum):
    PENDING = "pending"
    APPLIED = "applied"
    FIXED_UPSTREAM = "fixed-upstream"
    NOT_APPLICABLE = "not-applicable"
    DRIFTED = "drifted"
    DISABLED = "disabled"
