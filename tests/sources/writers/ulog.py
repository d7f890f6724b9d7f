import struct

from tests.sources.writers import flight as f

FORMATS = {
    "sensor_combined": ("float[3] gyro_rad;float[3] accelerometer_m_s2;uint8_t[4] _padding0", "6f"),
    "vehicle_attitude": ("float[4] q", "4f"),
    "vehicle_attitude_setpoint": ("float[4] q_d", "4f"),
    "vehicle_magnetometer": ("float[3] magnetometer_ga", "3f"),
    "vehicle_air_data": ("float baro_pressure_pa", "f"),
    "vehicle_local_position": (
        "float x;float y;float z;float vx;float vy;float vz;bool xy_valid;bool z_valid;bool v_xy_valid",
        "6f3B",
    ),
    "vehicle_gps_position": (
        "uint64_t time_utc_usec;int32_t lat;int32_t lon;int32_t alt;float hdop;float vel_n_m_s;"
        "float vel_e_m_s;uint8_t fix_type;uint8_t satellites_used",
        "Q3i3f2B",
    ),
    "battery_status": ("float voltage_v;float current_a", "2f"),
    "actuator_outputs": ("uint32_t noutputs;float[16] output", "I16f"),
    "esc_status": ("uint8_t esc_count;esc_report[8] esc", "B" + "iff" * 8),
    "vehicle_status": ("uint8_t nav_state;uint8_t arming_state;uint8_t system_type", "3B"),
    "generator_status": ("float bus_voltage", "f"),
}


def entry(kind, body):
    return struct.pack("<H", len(body)) + kind + body


def start(formats=FORMATS, parameters=(("MAV_TYPE", 2),)):
    """The header, the definitions and a subscription to each topic."""
    parts = [b"ULog\x01\x12\x35\x01" + struct.pack("<Q", round(f.BOOT_S * 1e6)), entry(b"B", bytes(40))]
    parts.append(entry(b"F", b"esc_report:int32_t esc_rpm;float esc_current;float esc_temperature;"))
    parts += [entry(b"F", f"{name}:uint64_t timestamp;{form[0]};".encode()) for name, form in formats.items()]
    for name, value in parameters:
        key = f"int32_t {name}".encode()
        parts.append(entry(b"P", bytes([len(key)]) + key + struct.pack("<i", value)))
    parts += [entry(b"A", struct.pack("<BH", 0, n) + name.encode()) for n, name in enumerate(formats)]
    return b"".join(parts)


def data(time, name, *values, formats=FORMATS):
    number = list(formats).index(name)
    return entry(b"D", struct.pack("<HQ" + formats[name][1], number, round(time * 1e6), *values))


def topics(seconds):
    """Each message's time, topic and values."""
    for time, at_10_hz, at_1_hz in f.ticks(seconds):
        due = [("sensor_combined", *f.GYRO, *f.ACCEL), ("vehicle_attitude", *f.quaternion(*f.ATTITUDE))]
        if at_1_hz:
            due += [("vehicle_status", 2, 2, 2), ("generator_status", 48.0)]
        if at_10_hz:
            escs = [value for esc in zip(f.RPM, f.ESC_AMPERES, f.ESC_CELSIUS, strict=True) for value in esc]
            fix = (*f.rounded(1e7, f.GPS[:2]), round(f.GPS[2] * 1e3))
            due += [
                ("vehicle_attitude_setpoint", *f.quaternion(*f.TARGET, 0)),
                ("vehicle_magnetometer", *f.times(1e4, f.MAG)),
                ("vehicle_air_data", f.BARO),
                ("vehicle_local_position", 0, 0, -f.height(time), *f.VELOCITY, 1, 1, 1),
                ("vehicle_gps_position", 0, *fix, 0.8, *f.VELOCITY[:2], 3, 12),
                ("battery_status", f.VOLTAGE, f.CURRENT),
                ("actuator_outputs", 4, *f.pulses(time), *[0] * 12),
                ("esc_status", 4, *escs, *[0] * 12),
            ]
        yield from ((time, *message) for message in due)


def write(path, seconds):
    with path.open("wb") as file:
        file.write(start())
        for time, name, *values in topics(seconds):
            file.write(data(time, name, *values))
            if (time, name) == (f.BOOT_S + 1, "vehicle_status"):
                file.write(entry(b"L", b"3" + struct.pack("<Q", round(time * 1e6)) + f.WARNING.encode()))
