import io
import json
import struct
import tracemalloc
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
import skops.io
from sklearn.linear_model import Ridge

from sklearn_blbp import load_model, save_model

ZEROS = bytes(12 * 10**7)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.blbp"


def holding(value):
    model = Ridge()
    model.coef_ = value
    return model


def members_of(value, path):
    """Save a model with one array, and give its members and that array's name."""
    save_model(holding(value), path)
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return members, next(name for name in members if ".np" in name)


def zipped(members, compression=ZIP_DEFLATED):
    stream = io.BytesIO()
    with ZipFile(stream, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def declaring(n_bytes, archive):
    """Change the last member's size in the table of contents."""
    at = archive.rindex(b"PK\1\2") + 24
    return archive[:at] + struct.pack("<I", n_bytes) + archive[at + 4 :]


def assert_refused(path, content, match, most_memory=10**7):
    path.write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=rf"model\.blbp.*{match}"):
            load_model(path)
        assert tracemalloc.get_traced_memory()[1] < most_memory
    finally:
        tracemalloc.stop()


def test_a_size_past_the_limit(path):
    members, _ = members_of(np.ones(3), path)
    assert_refused(path, declaring(2**31, zipped(members)), "limit of 2 GB")


def test_an_extreme_ratio_whether_declared_or_not(path):
    members, name = members_of(np.ones(3), path)
    del members[name]
    archive = zipped(members | {name: ZEROS})
    assert_refused(path, archive, "120 MB.*250 times its size")
    assert_refused(path, declaring(100, archive), "damaged")


def test_an_archive_inside_the_archive(path):
    members, name = members_of(np.ones(3), path)
    members[name] = zipped({"data.npy": ZEROS})
    assert_refused(path, zipped(members), "another archive")


def test_a_compression_that_cannot_be_read_in_part(path):
    members, _ = members_of(np.ones(3), path)
    assert_refused(path, zipped(members, ZIP_BZIP2), "damaged")


@pytest.mark.parametrize("shape", [(2**28,), (2**40, 2**10)])
def test_an_array_that_declares_a_huge_shape(path, shape):
    members, name = members_of(np.ones(3), path)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    assert_refused(path, zipped(members | {name: header.getvalue()}), "its shape")


def test_an_array_that_many_parts_name(path):
    members, _ = members_of([np.ones(125_000)], path)
    schema = json.loads(members["schema.json"])
    arrays = schema["content"]["content"]["coef_"]["content"]
    arrays += [arrays[0] | {"__id__": number} for number in range(1, 2100)]
    members["schema.json"] = json.dumps(schema)
    assert_refused(path, zipped(members), "limit of 2 GB")


def test_an_archive_of_something_else(path):
    members, _ = members_of(np.ones(3), path)
    with ZipFile(io.BytesIO(skops.io.dumps(np.ones(3)))) as other:
        members |= {name: other.read(name) for name in other.namelist()}
    assert_refused(path, zipped(members), "not a model")


def test_what_is_too_large_to_load_is_not_saved(path):
    with pytest.raises(ValueError, match=r"Cannot save.*limit.*fewer blocks"):
        save_model(holding(np.frombuffer(ZEROS)), path)
    assert not path.exists()
