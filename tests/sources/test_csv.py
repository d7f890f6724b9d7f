import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.errors import SourceError
from flightwatch.sources.table.cells import number_reader
from tests.sources.reading import samples_of, streams_of, texts

CLEAN = "time,baro,fuel\n0,95000.5,1\n0.5,95001.5,2\n"


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return tmp_path / "a.csv"

    return write


def test_full_width_names_and_the_case_of_a_word_do_not_matter(write):
    rows = "time,baro\uff08hPa\uff09,airframe,regime\n1700000000,950,VTOL,Hover\n1700000001,950,vtol.,wing\n"
    found = [(name, *values) for _, name, values in samples_of(write(rows))]
    assert found[1:] == [
        ("utc", 1_700_000_000), ("airframe", "vtol"), ("regime", "hover"), ("baro", 95_000),
        ("regime", "wing"), ("baro", 95_000),
    ]  # fmt: skip


def from_start(samples):
    return [(round(time - samples[0][0], 3), name, values) for time, name, values in samples if name != "utc"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").rstrip(),
        "sep=;\nTime;Baro;Fuel\n0;95.000,5;1\n0,5;95.001,5;2\n;;\n",
        'Flight 7\nTime,12:30\n\n"time", "baro", "fuel"\n0, "95,000.5", 1\n\n0.5, "95,001.5", 2\n',
        ",fuel,baro,time_ms\n0,1,95000.5,0\n1,2,95001.5,500\n",
        "time,baro,fuel\nms,kPa,l\n0,95.0005,1\n500,95.0015,2\n",
        "timestamp,baro,fuel\n1700000000000000,95000.5,1\n1700000000500000,95001.5,2\n",
        "time,baro,fuel\n2024-02-29T23:59:59.75Z,95000.5,1\n2024-03-01T01:00:00.25+01:00,95001.5,2\n",
        "time,baro,fuel\n01/02/2024 11:59:59.75 PM,95000.5,1\n02/02/2024 12:00:00.25 AM,95001.5,2\n",
        "time,baro,fuel\n45356.5,95000.5,1\n45356.50000578704,95001.5,2\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(write, text):
    expected = [(0, "record_time", (0,))]
    for time, baro, fuel in ((0, 95000.5, 1), (0.5, 95001.5, 2)):
        expected += [(time, "baro", pytest.approx((baro,))), (time, "custom.fuel", (fuel,))]
    assert from_start(samples_of(write(text))) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,a\n", "no rows"),
        ("time,a\n0,1\n20,1\n40,1\n", "name it time_s, time_ms or time_us"),
        ("time,a\n3,1\n2,1\n1,1\n", "oldest first"),
        ("time,a\nnoon,1\n", "holds no times"),
        ('time,a\n0,"5,200"\n', "could be read two ways"),
        ("time;a;b\n0;0,5;0.5\n", "mixes decimal marks"),
        ("time,accel.x,Accel X\n0,1,1\n", "both accel.x"),
        ("time,baro (psi)\n0,14\n", "convert it to Pa"),
        ("time," + ",".join(f"c{n}" for n in range(257)) + "\n0\n", "the limit is 256"),
        ("a,b\n1,2\n", "with a time column"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(SourceError, match=cause):
        samples_of(write(text))


def test_utf16_is_named(write):
    with pytest.raises(SourceError, match="save it as UTF-8"):
        samples_of(write(CLEAN, "utf-16"))


def test_what_is_left_out_is_said(write):
    streams = streams_of(write("time,accel.x,pilot,v\n0,1,Ann,1\n1,2,Ann,oops\n2,3,Ann,\n3,4,Ann,4,5\n"))
    assert (texts(streams, "custom.accel_x"), texts(streams, "custom.v")) == ([1, 2, 3], [1])
    no_column, no_number, skipped = texts(streams, "notice")
    assert "no column accel.y" in no_column and "'pilot'" in no_number and "2, first on line 3" in skipped


def test_facts_outputs_and_128_custom_channels(write):
    names = [f"c{n}" for n in range(128)]
    streams = streams_of(
        write(f"t,mode,airframe,output.1,output.2,{','.join(names)}\n0,auto,Plane,0.1,0.2{',7' * 128}\n")
    )
    assert (texts(streams, "mode"), texts(streams, "airframe")) == (["AUTO"], ["plane"])
    assert streams["output"] == [(0, (0.1, 0.2))]
    assert all(texts(streams, f"custom.{name}") == [7] for name in names)


@given(st.floats(-1e9, 1e9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_in_any_locale(number, marks):
    text = f"{number:,.2f}".translate(str.maketrans(",.", marks))
    assert number_reader([text], ";")(text) == round(number, 2)
