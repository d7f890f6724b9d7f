"""Where ArduPilot's FRAME_CLASS and FRAME_TYPE put each motor."""

import math

from flightwatch.sources.setup import Place

_PLUS, _X, _V, _H, _PLUS_REVERSED, _Y6B, _Y6F = 0, 1, 2, 3, 6, 10, 11
_BETAFLIGHT, _DJI, _CLOCKWISE, _NO_YAW_PLUS, _NO_YAW_X, _BETAFLIGHT_REVERSED = 12, 13, 14, 16, 17, 18
_QUAD, _HEXA, _OCTA, _OCTAQUAD, _Y6, _DODECAHEXA, _DECA = 1, 2, 3, 4, 5, 12, 14

# For motor 1 and on: degrees clockwise from the nose, and the spin (+ clockwise, - the other way).
_FRAMES: dict[tuple[float, float], tuple[tuple[float, ...], str]] = {
    (_QUAD, _PLUS): ((90, -90, 0, 180), "--++"),
    (_QUAD, _X): ((45, -135, -45, 135), "--++"),
    (_QUAD, _V): ((45, -135, -45, 135), "--++"),
    (_QUAD, _H): ((45, -135, -45, 135), "++--"),
    (_QUAD, _PLUS_REVERSED): ((90, -90, 0, 180), "++--"),
    (_QUAD, _BETAFLIGHT): ((135, 45, -135, -45), "+--+"),
    (_QUAD, _BETAFLIGHT_REVERSED): ((135, 45, -135, -45), "-++-"),
    (_QUAD, _DJI): ((45, -45, -135, 135), "-+-+"),
    (_QUAD, _CLOCKWISE): ((45, 135, -135, -45), "-+-+"),
    (_QUAD, _NO_YAW_PLUS): ((90, -90, 0, 180), "0000"),
    (_QUAD, _NO_YAW_X): ((45, -135, -45, 135), "0000"),
    (_HEXA, _PLUS): ((0, 180, -120, 60, -60, 120), "+-+--+"),
    (_HEXA, _X): ((90, -90, -30, 150, 30, -150), "+-+--+"),
    (_HEXA, _H): ((90, -90, -45, 135, 45, -135), "+-+--+"),
    (_HEXA, _DJI): ((30, -30, -90, -150, 150, 90), "-+-+-+"),
    (_HEXA, _CLOCKWISE): ((30, 90, 150, -150, -90, -30), "-+-+-+"),
    (_OCTA, _PLUS): ((0, 180, 45, 135, -45, -135, -90, 90), "++----++"),
    (_OCTA, _X): ((22.5, -157.5, 67.5, 157.5, -22.5, -112.5, -67.5, 112.5), "++----++"),
    (_OCTA, _DJI): ((22.5, -22.5, -67.5, -112.5, -157.5, 157.5, 112.5, 67.5), "-+-+-+-+"),
    (_OCTA, _CLOCKWISE): ((22.5, 67.5, 112.5, 157.5, -157.5, -112.5, -67.5, -22.5), "-+-+-+-+"),
    (_OCTAQUAD, _PLUS): ((0, -90, 180, 90, -90, 0, 90, 180), "-+-+-+-+"),
    (_OCTAQUAD, _X): ((45, -45, -135, 135, -45, 45, 135, -135), "-+-+-+-+"),
    (_OCTAQUAD, _V): ((45, -45, -135, 135, -45, 45, 135, -135), "-+-+-+-+"),
    (_OCTAQUAD, _H): ((45, -45, -135, 135, -45, 45, 135, -135), "+-+-+-+-"),
    (_OCTAQUAD, _CLOCKWISE): ((45, 45, 135, 135, -135, -135, -45, -45), "-++--++-"),
    (_OCTAQUAD, _BETAFLIGHT): ((135, 45, -135, -45, 135, 45, -135, -45), "+--+-++-"),
    (_OCTAQUAD, _BETAFLIGHT_REVERSED): ((135, 45, -135, -45, 135, 45, -135, -45), "-++-+--+"),
    (_Y6, _PLUS): ((60, -60, -60, 180, 60, 180), "-+-++-"),
    (_Y6, _X): ((60, -60, -60, 180, 60, 180), "-+-++-"),
    (_Y6, _Y6B): ((60, 60, 180, 180, -60, -60), "+-+-+-"),
    (_Y6, _Y6F): ((180, 60, -60, 180, 60, -60), "---+++"),
    (_DODECAHEXA, _PLUS): ((0, 0, 60, 60, 120, 120, 180, 180, -120, -120, -60, -60), "-++--++--++-"),
    (_DODECAHEXA, _X): ((30, 30, 90, 90, 150, 150, -150, -150, -90, -90, -30, -30), "-++--++--++-"),
    (_DECA, _PLUS): ((0, 36, 72, 108, 144, 180, -144, -108, -72, -36), "-+-+-+-+-+"),
    (_DECA, _X): ((18, 54, 90, 126, 162, -162, -126, -90, -54, -18), "-+-+-+-+-+"),
    (_DECA, _CLOCKWISE): ((18, 54, 90, 126, 162, -162, -126, -90, -54, -18), "-+-+-+-+-+"),
}
_SPINS = {"+": 1.0, "-": -1.0, "0": 0.0}


def motor_places(frame_class: float, frame_type: float) -> dict[int, Place]:
    """By motor number, on arms of length 1. Empty for a frame that is not listed."""
    bearings, spins = _FRAMES.get((frame_class, frame_type), ((), ""))
    return {
        number: (round(math.cos(angle), 4), round(math.sin(angle), 4), _SPINS[spin])
        for number, (angle, spin) in enumerate(zip(map(math.radians, bearings), spins, strict=True), 1)
    }
