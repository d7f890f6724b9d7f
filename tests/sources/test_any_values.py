"""Whatever numbers a message carries, its translation gives well-formed samples."""

import math
import random

import pytest

from flightwatch.sources.dataflash.messages import DataFlashMessages
from flightwatch.sources.mavlink.frames import payload_readers
from flightwatch.sources.mavlink.translate import WANTED, MavlinkTranslator
from flightwatch.sources.px4.topics import Px4Topics
from tests.sources.reading import check_shape

ODD = (0, 0, 1, 1, 2, 3, 4, -1, 0.5, 101, 1500, 1e30, math.nan, math.inf, -math.inf)
NAMES = (
    "Q_ENABLE", "Q_FRAME_CLASS", "Q_FRAME_TYPE", "SERVO1_FUNCTION", "ESC_TLM_MAV_OFS", "CA_AIRFRAME",
    "CA_ROTOR_COUNT", "CA_ROTOR0_PX", "CA_ROTOR0_PY", "CA_ROTOR0_KM", "PWM_AUX_FUNC1", "PWM_MAIN_TIM0",
)  # fmt: skip


@pytest.mark.parametrize("seed", range(8))
def test_mavlink(seed):
    chance, translator, readers = (
        random.Random(seed),
        MavlinkTranslator(),
        [*payload_readers(WANTED).values()],
    )
    for _ in range(2000):
        name, unpack = chance.choice(readers)
        fields = unpack(
            bytes(chance.choices((0, 1, 4, 63, 127, 128, 255), (9, 3, 1, 1, 1, 1, 2), k=96)) * 3, 0
        )
        if name == "HEARTBEAT":
            fields = (fields[0], (1, 2, 20, 22)[seed // 2], (3, 12)[seed % 2], fields[3])
        elif name == "PARAM_VALUE":
            fields = (chance.choice(ODD), chance.choice(NAMES).encode(), chance.choice((6, 9)))
        for sample in translator.translate([(0, 0, name, fields)], float):
            check_shape(sample)


@pytest.mark.parametrize("seed", range(8))
def test_log_rules(seed):
    chance = random.Random(seed)
    source = Px4Topics({name: chance.choice(ODD) for name in NAMES}) if seed % 2 else DataFlashMessages()
    rules = source.rules()
    for tick in range(2000):
        rule = chance.choice(rules)
        fields = chance.choices(ODD, k=len(rule.fields.split()))
        if rule.message in ("PARM", "MSG"):
            fields[0] = chance.choice((*NAMES, "ArduPlane V4.6.2"))
        for sample in source.mend(list(rule.convert(tick / 100, *fields))):
            check_shape(sample)
