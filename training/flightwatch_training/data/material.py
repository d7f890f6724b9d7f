"""Everything that one labelled flight can teach. It depends on no other flight, so folds may share it."""

from collections.abc import Iterable
from dataclasses import dataclass

from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.sources.recordings import read_recording
from flightwatch_training.data.corpus import healthy_until_s
from flightwatch_training.data.flights import Recorded, record
from flightwatch_training.train.autoencoder.lessons import Lesson, healthy_lesson, labelled_lesson
from flightwatch_training.train.autoencoder.rehearsal import rehearse

REHEARSALS = 4


@dataclass(frozen=True)
class Material:
    flights: list[Recorded]
    """One for each vehicle."""
    lessons: list[Lesson]


def read_material(label: Label, rehearsals: int = REHEARSALS) -> Material:
    """The checks run at their floors, so nothing that was learned from other flights shapes the residuals."""
    batches = [batch for batch in read_recording(label.path, Config()) if batch.samples]
    flights = record(batches, Config(), {}, healthy_until_s=healthy_until_s(label))
    lessons: list[Lesson] = []
    for flight, vehicle in zip(flights, dict.fromkeys(batch.vehicle for batch in batches), strict=True):
        lessons += map(healthy_lesson, flight.healthy_stretches)
        lessons += filter(None, (labelled_lesson(stretch, label) for stretch in flight.stretches))
        own = [batch for batch in batches if batch.vehicle == vehicle]
        for seed in range(rehearsals):
            lessons += rehearse(flight, own, seed)
    return Material(flights, lessons)


def flights_of(materials: Iterable[Material]) -> list[Recorded]:
    return [flight for material in materials for flight in material.flights]


def lessons_of(materials: Iterable[Material]) -> list[Lesson]:
    return [lesson for material in materials for lesson in material.lessons]
