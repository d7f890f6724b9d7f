"""One made-up flight, written in every format in that format's own units and frames."""

from tests.sources.writers import dataflash, ros, table, tlog, ulog

WRITERS = {
    "tlog-ardupilot": tlog.write_ardupilot,
    "tlog-px4": tlog.write_px4,
    "ulog": ulog.write,
    "dataflash": dataflash.write_binary,
    "dataflash-text": dataflash.write_text,
    "ros1-mavros": ros.write_mavros_bag,
    "ros1-mavlink": ros.write_mavlink_bag,
    "db3-mavros": ros.write_mavros_db3,
    "db3-ap-dds": ros.write_ap_dds_db3,
    "mcap-px4": ros.write_px4_mcap,
    "csv": table.write,
}
"""Each takes the path of the file to write and the seconds of flight."""
