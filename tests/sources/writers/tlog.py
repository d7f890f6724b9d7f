import struct

from pymavlink.dialects.v20 import ardupilotmega as dialect

from tests.sources.writers import flight as f


def record(recorded_s, message, system=1, component=1, version=2):
    frame = message.pack(dialect.MAVLink(None, system, component), force_mavlink1=version == 1)
    return struct.pack(">Q", round((f.UNIX_S + recorded_s) * 1e6)) + frame


def heartbeat(mav_type=2, autopilot=3, mode=5):
    return dialect.MAVLink_heartbeat_message(mav_type, autopilot, 128, mode, 4, 3)


def parameter(name, value):
    return dialect.MAVLink_param_value_message(name.encode(), value, 9, 1, 0)


def px4_parameter(name, value):
    """An integer's bytes go in the float's place."""
    if isinstance(value, float):
        return parameter(name, value)
    return dialect.MAVLink_param_value_message(
        name.encode(), *struct.unpack("<f", struct.pack("<i", value)), 6, 1, 0
    )


def attitude(time):
    return dialect.MAVLink_attitude_message(round(time * 1e3), *f.ATTITUDE, *f.GYRO)


def raw_imu(usec):
    values = f.rounded(1000 / 9.80665, f.ACCEL) + f.rounded(1000, f.GYRO) + f.rounded(1e7, f.MAG)
    return dialect.MAVLink_raw_imu_message(usec, *values)


def highres_imu(time, updated=0o7777, mag_unit=1e4):
    values = (*f.ACCEL, *f.GYRO, *f.times(mag_unit, f.MAG), f.BARO, 0, 0, 20)
    return dialect.MAVLink_highres_imu_message(round(time * 1e6), *values, updated)


def position(time, down=f.VELOCITY[2]):
    place = (*f.rounded(1e7, f.GPS[:2]), 0, round(f.height(time) * 1e3))
    velocity = f.rounded(100, (*f.VELOCITY[:2], down))
    return dialect.MAVLink_global_position_int_message(round(time * 1e3), *place, *velocity, 0)


def messages(seconds, is_px4=False):
    """Each with the time since boot."""
    for time, at_10_hz, at_1_hz in f.ticks(seconds):
        ms, usec = round(time * 1e3), round(time * 1e6)
        due = [heartbeat(autopilot=12, mode=3 << 16) if is_px4 else heartbeat()] if at_1_hz else []
        due += [highres_imu(time) if is_px4 else raw_imu(usec), attitude(time)]
        if at_10_hz:
            fix = (*f.rounded(1e7, f.GPS[:2]), round(f.GPS[2] * 1e3))
            due += [
                position(time),
                dialect.MAVLink_attitude_target_message(ms, 0, f.quaternion(*f.TARGET, 0), 0, 0, 0, 0.5),
                dialect.MAVLink_servo_output_raw_message(0, 0, *f.pulses(time), 0, 0, 0, 0),
                dialect.MAVLink_gps_raw_int_message(usec, 3, *fix, 80, 100, 224, 6343, 12),
                dialect.MAVLink_sys_status_message(0, 0, 0, 0, 15500, 1200, 0, 0, 0, 0, 0, 0, 0),
            ]
        if at_10_hz and not is_px4:
            esc = (f.ESC_CELSIUS, [0] * 4, f.rounded(100, f.ESC_AMPERES), [0] * 4, f.RPM, [0] * 4)
            due += [
                dialect.MAVLink_scaled_pressure_message(ms, f.BARO / 100, 0, 2000),
                dialect.MAVLink_esc_telemetry_1_to_4_message(*esc),
            ]
        if time == f.BOOT_S + 1:
            due.append(dialect.MAVLink_statustext_message(2, f.WARNING.encode()))
        yield from ((time, message) for message in due)


def write_ardupilot(path, seconds, is_px4=False):
    with path.open("wb") as file:
        file.writelines(record(time - f.BOOT_S, message) for time, message in messages(seconds, is_px4))


def write_px4(path, seconds):
    write_ardupilot(path, seconds, is_px4=True)
