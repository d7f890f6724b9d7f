import math
import struct

from tests.sources.writers import flight as f

FORMATS = {
    "FMT": ("BBnNZ", "Type,Length,Name,Format,Columns"),
    "MSG": ("QZ", "TimeUS,Message"),
    "PARM": ("QNf", "TimeUS,Name,Value"),
    "MODE": ("QM", "TimeUS,Mode"),
    "EV": ("QB", "TimeUS,Id"),
    "IMU": ("QBffffff", "TimeUS,I,GyrX,GyrY,GyrZ,AccX,AccY,AccZ"),
    "ATT": ("QccccCC", "TimeUS,DesRoll,Roll,DesPitch,Pitch,DesYaw,Yaw"),
    "MAG": ("QBhhh", "TimeUS,I,MagX,MagY,MagZ"),
    "BARO": ("QBf", "TimeUS,I,Press"),
    "XKF1": ("QBffffff", "TimeUS,C,VN,VE,VD,PN,PE,PD"),
    "GPS": ("QBBIHBcLLeff", "TimeUS,I,Status,GMS,GWk,NSats,HDop,Lat,Lng,Alt,Spd,GCrs"),
    "BAT": ("QBff", "TimeUS,Inst,Volt,Curr"),
    "RCOU": ("QHHHH", "TimeUS,C1,C2,C3,C4"),
    "ESC": ("QBffc", "TimeUS,Instance,RPM,Curr,Temp"),
}
_CODES = {"n": "4s", "N": "16s", "Z": "64s", "M": "B", "c": "h", "C": "H", "e": "i", "L": "i"}
_FACTORS = {"c": 100, "C": 100, "e": 100, "L": 1e7}


def _packing(types):
    return struct.Struct("<" + "".join(_CODES.get(letter, letter) for letter in types))


def definitions(formats):
    return [
        ("FMT", 128 + number, _packing(types).size + 3, name, types, columns)
        for number, (name, (types, columns)) in enumerate(formats.items())
    ]


def binary(rows, formats=FORMATS):
    packings = {name: (128 + n, _packing(types)) for n, (name, (types, _)) in enumerate(formats.items())}
    for name, *values in rows:
        stored = [
            v.encode() if isinstance(v, str) else round(v * _FACTORS[letter]) if letter in _FACTORS else v
            for letter, v in zip(formats[name][0], values, strict=True)
        ]
        yield bytes([0xA3, 0x95, packings[name][0]]) + packings[name][1].pack(*stored)


def rows(seconds):
    yield from definitions(FORMATS)
    start = round(f.BOOT_S * 1e6)
    yield from [("MODE", start, 5), ("MSG", start, "ArduCopter V4.5.7 (2a3dc4b7)"), ("EV", start, 10)]
    yield from [("PARM", start, f"SERVO{n}_FUNCTION", 32 + n) for n in range(1, 5)]
    yield "PARM", start, "SYSID_THISMAV", 1
    roll, pitch, yaw = map(math.degrees, f.ATTITUDE)
    for time, at_10_hz, _ in f.ticks(seconds):
        us = round(time * 1e6)
        yield "IMU", us, 0, *f.GYRO, *f.ACCEL
        yield "IMU", us, 2, 9, 9, 9, 9, 9, 9
        yield "ATT", us, math.degrees(f.TARGET[0]), roll, math.degrees(f.TARGET[1]), pitch, 0, yaw
        if at_10_hz:
            yield "MAG", us, 0, *f.rounded(1e7, f.MAG)
            yield "BARO", us, 0, f.BARO
            yield "BARO", us, 1, 1000
            yield "XKF1", us, 0, *f.VELOCITY, 0, 0, -f.height(time)
            yield "GPS", us, 0, 3, 1000, 2300, 12, 0.8, *f.GPS, 2.236, 63.43
            yield "BAT", us, 0, f.VOLTAGE, f.CURRENT
            yield "RCOU", us, *f.pulses(time)
            for index, esc in enumerate(zip(f.RPM, f.ESC_AMPERES, f.ESC_CELSIUS, strict=True)):
                yield "ESC", us, index, *esc
        if time == f.BOOT_S + 1:
            yield "MSG", us, f.WARNING


def write_binary(path, seconds):
    with path.open("wb") as file:
        file.writelines(binary(rows(seconds)))


def write_text(path, seconds):
    with path.open("w", newline="\r\n") as file:
        file.writelines(", ".join(map(str, row)) + "\n" for row in rows(seconds))
