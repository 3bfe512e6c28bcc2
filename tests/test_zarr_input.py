"""OME-Zarr as the input, from recon's own writer."""

import json

import pytest
from folders import the_error
from support import assert_same_voxels
from test_stored_volumes import VOLUME, physical, random_volume, write_volume

ZARR = {"output.format": "zarr"}


@pytest.mark.parametrize("compression", ["zstd", "none"])
def test_voxels_of_many_chunks_come_back(recon, path, compression):
    voxels = random_volume((35, 150, 140))
    folder = recon(write_volume(path, voxels), VOLUME | ZARR | {"output.compression": compression}).folder
    shape = json.loads((folder / "volume.ome.zarr/0/zarr.json").read_text())["codecs"][0]["configuration"][
        "chunk_shape"
    ]
    assert all(chunk < whole for chunk, whole in zip(shape, voxels.shape, strict=True))
    assert_same_voxels(recon(folder, VOLUME).volume, voxels)
    crop = {"input.rows": "3::5", "input.views": "120:141", "input.columns": "7:", "run.devices": "0,0"}
    assert_same_voxels(recon(folder, VOLUME | crop).volume, voxels[3::5, 120:141, 7:])


def test_an_image_states_its_values_and_sizes(cpu, scan):
    keys = {"output.type": "uint8", "input.rows": "::2", "geometry.pixel_size_um": 0.65, "output.units": "per_cm"}
    folder = cpu(scan, keys | ZARR).folder
    (folder / "recon.json").unlink()
    copy = cpu(folder / "volume.ome.zarr", VOLUME)
    assert_same_voxels(copy.volume, physical(cpu(scan, keys)))
    assert (copy.record["voxel_size_um"], copy.record["units"]) == ([1.3, 0.65, 0.65], "1/cm")


def test_sinograms_come_back(recon, scan):
    folder = recon(scan, ZARR | {"output.content": "sinograms"}).folder
    assert (folder / "sinograms.ome.zarr/zarr.json").exists()
    assert_same_voxels(recon(folder).volume, recon(scan).volume)


def test_damage_is_never_read_as_zeros(cpu, scan):
    folder = cpu(scan, ZARR).folder
    image = folder / "volume.ome.zarr"
    shard, level, whole = (image / name for name in ("0/c/0/0/0", "0/zarr.json", "zarr.json"))
    for file, change, named in [
        (shard, lambda content: content[:-9], shard),
        (shard, lambda content: content[:3], shard),
        (shard, lambda content: b"text" + content[4:], shard),
        (shard, None, shard),
        (level, lambda content: content.replace(b'"zstd"', b'"gzip"'), image),
        (level, lambda content: content.replace(b'"little"', b'"big"'), image),
        (whole, None, whole),
    ]:
        content = file.read_bytes()
        file.write_bytes(change(content)) if change else file.unlink()
        assert str(named) in the_error(cpu(folder, VOLUME, status=3))
        file.write_bytes(content)
