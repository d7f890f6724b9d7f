from tests.sources.writers import flight as f

HEADER = (
    "time,accel.x,accel.y,accel.z,gyro.x,gyro.y,gyro.z,attitude.roll,attitude.pitch,attitude.yaw,"
    "mag.x,mag.y,mag.z,baro,height,velocity.north,velocity.east,velocity.down,voltage,current,armed"
)


def write(path, seconds):
    with path.open("w") as file:
        print(HEADER, file=file)
        for time, at_10_hz, _ in f.ticks(seconds):
            slow = (*f.MAG, f.BARO, f.height(time), *f.VELOCITY, f.VOLTAGE, f.CURRENT, 1)
            print(
                time, *f.ACCEL, *f.GYRO, *f.ATTITUDE, *(slow if at_10_hz else [""] * 11), sep=",", file=file
            )
