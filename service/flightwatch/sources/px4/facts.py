"""PX4's numbers for modes and versions."""

NAVIGATION_STATES = {
    0: "MANUAL", 1: "ALTCTL", 2: "POSCTL", 3: "AUTO.MISSION", 4: "AUTO.LOITER", 5: "AUTO.RTL",
    6: "POSITION_SLOW", 10: "ACRO", 12: "DESCEND", 13: "TERMINATION", 14: "OFFBOARD", 15: "STABILIZED",
    16: "RATTITUDE", 17: "AUTO.TAKEOFF", 18: "AUTO.LAND", 19: "AUTO.FOLLOW_TARGET", 20: "AUTO.PRECLAND",
    21: "ORBIT", 22: "AUTO.VTOL_TAKEOFF",
}  # fmt: skip

_MAIN_MODES = {
    1: "MANUAL", 2: "ALTCTL", 3: "POSCTL", 5: "ACRO", 6: "OFFBOARD", 7: "STABILIZED", 8: "RATTITUDE",
    10: "TERMINATION",
}  # fmt: skip
_AUTO = 4
_AUTO_MODES = {
    1: "READY", 2: "TAKEOFF", 3: "LOITER", 4: "MISSION", 5: "RTL", 6: "LAND", 8: "FOLLOW_TARGET",
    9: "PRECLAND", 10: "VTOL_TAKEOFF",
}  # fmt: skip


def heartbeat_mode(custom_mode: int) -> str:
    main, sub = custom_mode >> 16 & 0xFF, custom_mode >> 24
    if main == _AUTO:
        return f"AUTO.{_AUTO_MODES.get(sub, sub)}"
    return _MAIN_MODES.get(main, f"MODE {main}")


def version_text(packed: int) -> str:
    """Of a version packed a byte for each part, as ULog and AUTOPILOT_VERSION have it."""
    return f"{packed >> 24 & 0xFF}.{packed >> 16 & 0xFF}.{packed >> 8 & 0xFF}"
