"""recon --inspect on the parameter files of PyHST and nabu. Each translation is run, and held to a direct sum."""

import random
import shutil

import numpy as np
import pytest
from edf_files import edf_series, write_edf
from reference import fbp_volume
from scan_forms import ANGLES, DARKS, FLATS, ROWS, STEP, VIEWS, WIDTH, nxtomo
from support import relative_rms

INTEGRALS = -np.log((VIEWS - DARKS.mean(0)) / (FLATS.mean(0) - DARKS.mean(0)))
PER_CM = 1e4 / 5
PAR = {
    "FILE_PREFIX": "a/p_",
    "NUM_FIRST_IMAGE": 0,
    "NUM_LAST_IMAGE": len(VIEWS) - 1,
    "NUM_IMAGE_1": WIDTH,
    "NUM_IMAGE_2": ROWS,
    "IMAGE_PIXEL_SIZE_1": 5.0,
    "SUBTRACT_BACKGROUND": "YES",
    "BACKGROUND_FILE": "a/dark.edf",
    "CORRECT_FLATFIELD": "YES",
    "FLATFIELD_CHANGING": "NO",
    "FLATFIELD_FILE": "a/flat.edf",
    "ANGLE_BETWEEN_PROJECTIONS": STEP,
    "ROTATION_AXIS_POSITION": 23.0,
    "FBFILTER": 1,
    "OPTIONS": "{'padding': 'E', 'axis_to_the_center': 'Y'}",
    "OUTPUT_FILE": "o.vol",
}
NABU = {
    "dataset": {"location": "scan.nx", "overwrite_metadata": "pixel_size = 5 um"},
    "preproc": {"normalize_srcurrent": 0},
    "reconstruction": {"rotation_axis_position": 23, "clip_outer_circle": 1},
}


def direct(views=np.s_[:], angles=ANGLES, center=23, rows=np.s_[:], **options):
    return PER_CM * fbp_volume(INTEGRALS[views, rows], angles, center, **options)


def par_text(**keys):
    return "".join(f"{key} = {value}\n" for key, value in (PAR | keys).items() if value is not None)


def nabu_text(**sections):
    return "".join(
        f"[{name}]\n"
        + "".join(f"{key} = {value}\n" for key, value in (NABU.get(name, {}) | sections.get(name, {})).items())
        for name in NABU | sections
    )


@pytest.fixture
def translate(cpu, tmp_path):
    """Writes the scan in both programs' forms. The result translates a text."""
    edf_series(tmp_path / "a")
    write_edf(tmp_path / "a" / "flat.edf", FLATS.mean(0).astype(np.float32))
    write_edf(tmp_path / "a" / "dark.edf", DARKS.mean(0).astype(np.float32))
    nxtomo(tmp_path / "scan.nx")

    def inspect(text, name="old.par", status=0):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return cpu.raw("--inspect", name, status=status)

    return inspect


def run(cpu, translation):
    (cpu.folder / "new.ini").write_text(translation.stdout)
    return cpu.raw("new.ini", "--set", "output.path=out", "--set", "run.backend=cpu", folder="out").volume


def keys_of(translation):
    return [line for line in translation.stdout.splitlines() if line and not line.startswith("#")]


@pytest.mark.parametrize(
    ("name", "tolerance"), [("plain", 0.01), ("offset", 0.01), ("region", 0.01), ("paganin", 0.03)]
)
def test_pyhsts_own_volumes(cpu, public_data, name, tolerance):
    actual = run(cpu, cpu.raw("--inspect", public_data / "pyhst" / f"{name}.par"))
    assert actual.shape == ((2, 70, 80) if name == "region" else (2, 128, 128))
    expected = np.fromfile(public_data / "pyhst" / f"{name}.vol", "<f4").reshape(actual.shape)
    y, x = (np.arange(side) - (side - 1) / 2 for side in actual.shape[1:])
    assert relative_rms(actual, expected, np.hypot(x, y[:, None]) < 59) < tolerance


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, direct),
        ({"ANGLE_OFFSET": 30}, lambda: direct(angles=ANGLES + 30)),
        ({"START_VOXEL_3": 3, "END_VOXEL_3": 4}, lambda: direct(rows=np.s_[2:4])),
        (
            {"NUM_FIRST_IMAGE": 1, "FILE_INTERVAL": 2, "ANGLE_BETWEEN_PROJECTIONS": 2 * STEP},
            lambda: direct(np.s_[1::2], ANGLES[::2]),
        ),
        ({"START_VOXEL_1": 2, "END_VOXEL_1": 12, "START_VOXEL_2": 31}, lambda: direct()[:, 15:30, 17:28]),
        (
            {"OPTIONS": "{'axis_to_the_center': 'N'}", "START_VOXEL_1": 21, "END_VOXEL_1": 30}
            | {"START_VOXEL_2": 11, "END_VOXEL_2": 15},
            lambda: direct()[:, 9:14, 19:29],
        ),
        ({"DO_AXIS_CORRECTION": "YES", "AXIS_CORRECTION_FILE": "moves.txt"}, lambda: direct(center=23 + ANGLES / 90)),
        ({"ANGLES_FILE": "angles.txt", "ANGLE_BETWEEN_PROJECTIONS": None}, lambda: direct(angles=-ANGLES)),
    ],
    ids=["plain", "offset", "rows", "interval", "region as a size", "region as a place", "shifts", "angles"],
)
def test_par_file_gives_its_volume(cpu, translate, keys, expected):
    np.savetxt(cpu.folder / "moves.txt", ANGLES / 90)
    np.savetxt(cpu.folder / "angles.txt", -ANGLES)
    assert relative_rms(run(cpu, translate(par_text(**keys))), expected()) < cpu.rounding


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ({}, direct),
        ({"reconstruction": {"rotation_axis_position": ""}}, lambda: direct(center=22)),
        ({"reconstruction": {"angle_offset": 30, "start_z": 2, "end_z": 3}}, lambda: direct(angles=ANGLES + 30)[2:4]),
        ({"reconstruction": {"start_x": 1, "end_x": 11, "start_y": 30}}, lambda: direct()[:, 15:30, 17:28]),
        ({"dataset": {"projections_subsampling": "2:1"}}, lambda: direct(np.s_[1::2], ANGLES[1::2])),
        ({"dataset": {"flip_lr": 1, "flip_ud": 1}, "reconstruction": {"end_z": 2}}, lambda: direct()[2::-1, :, ::-1]),
        ({"reconstruction": {"axis_correction_file": "moves.txt"}}, lambda: direct(center=23 + ANGLES / 90)),
    ],
    ids=["plain", "no centre", "offset and rows", "region", "subsampling", "flips", "shifts"],
)
def test_nabu_file_gives_its_volume(cpu, translate, sections, expected):
    np.savetxt(cpu.folder / "moves.txt", ANGLES / 90)
    assert relative_rms(run(cpu, translate(nabu_text(**sections), "nabu.conf")), expected()) < cpu.rounding


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (par_text(DO_PAGANIN=1, PAGANIN_Lmicron=40), ["method = paganin", "length_um = 40"]),
        (par_text(DO_PAGANIN=1, PAGANIN_Lmicron=40, PUS=1.2, PUC=0.5), ["unsharp_sigma_px = 1.2"]),
        (par_text(DO_CCD_FILTER="YES", CCD_FILTER_PARA='{"threshold": 0.04}'), ["zingers = 0.04"]),
        (
            par_text(BINNING=2, NUM_IMAGE_1=22, NUM_IMAGE_2=5, ROTATION_AXIS_POSITION=11),
            ["binning = 2", "center = 22.5", "pixel_size_um = 2.5", "rows = 0:10"],
        ),
        (par_text(ANGLE_BETWEEN_PROJECTIONS=9, PENTEZONE=4), ["half_acquisition = yes", "blend_px = 4"]),
        (
            nabu_text(
                phase={"method": "Paganin", "delta_beta": 250},
                dataset={"overwrite_metadata": "energy=19 kev; pixel_size=1.6 um; distance = 0.1 m"},
            ),
            ["delta_beta = 250", "energy_kev = 19", "pixel_size_um = 1.6", "propagation_distance_mm = 100"],
        ),
        (
            nabu_text(preproc={"sino_rings_correction": "munch", "sino_rings_options": "sigma=2.5 ; levels=4"}),
            ["rings = wavelet", "rings_sigma = 2.5", "rings_levels = 4"],
        ),
        (nabu_text(preproc={"tilt_correction": "1d-correlation"}), ["tilt_deg = auto"]),
        (nabu_text(dataset={"exclude_projections": "angular_range=[9, 18]"}), ["exclude = 2:5"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_keys_are_carried(translate, text, lines):
    result = translate(text, "old.txt")
    assert set(lines) <= set(keys_of(result)) and "NOT RUN" not in result.stdout


def test_unsharp_mask_counts_only_with_paganin_as_in_pyhst(translate):
    assert keys_of(translate(par_text(PUS=1.2, PUC=0.5))) == keys_of(translate(par_text()))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (par_text(ONECLIPVALUE=1), "ONECLIPVALUE"),
        (par_text(SOMETHING_NEW=3), "SOMETHING_NEW"),
        (par_text(IMAGE_PIXEL_SIZE_2=6), "IMAGE_PIXEL_SIZE_2"),
        (par_text(DO_RING_FILTER="YES") + "ar = Numeric.ones(2048)\nar[2:18] = 0.0\n", "DO_RING_FILTER"),
        (nabu_text(preproc={"normalize_srcurrent": 1}), "normalize_srcurrent"),
        (nabu_text(phase={"something_new": 3}), "something_new"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_what_is_not_carried_is_named(translate, text, name):
    result = translate(text, "old.txt")
    for output in (result.stdout, result.stderr):
        assert any(name in line and "is not carried" in line for line in output.splitlines())


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((par_text(**{key: 1}), key) for key in ("CONICITY", "DZPERPROJ", "ITERATIVE_CORRECTIONS")),
        (par_text(ROTATION_VERTICAL="NO"), "ROTATION_VERTICAL"),
        (par_text(FBFILTER=2), "FBFILTER"),
        (par_text(FBFILTER=77), "FBFILTER"),
        (par_text(ROTATION_AXIS_POSITION="45 / 2 + 0.5"), "ROTATION_AXIS_POSITION"),
        (par_text(ROTATION_AXIS_POSITION="23,5"), "ROTATION_AXIS_POSITION"),
        (par_text(DO_PAGANIN=1), "PAGANIN_Lmicron"),
        (par_text(NUM_LAST_IMAGE=None), "NUM_LAST_IMAGE"),
        (par_text() + "if 0:\n    FBFILTER = -1\n", "runs no code"),
        (par_text() + "OPTIONS['padding'] = '0'\n", "OPTIONS"),
        (nabu_text(phase={"method": "CTF"}), "phase.method"),
        (nabu_text(reconstruction={"method": "cone"}), "reconstruction.method"),
        (nabu_text(reconstruction={"start_z": 5, "end_z": 2}), "end_z"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_what_recon_cannot_do_is_an_error(translate, text, name):
    result = translate(text, "old.txt", status=2)
    assert name in result.stderr and not result.stdout


def test_frames_of_another_size_are_an_error(translate):
    assert "NUM_IMAGE_1 = 2048" in translate(par_text(NUM_IMAGE_1=2048), status=3).stderr


def test_code_is_never_run(translate, tmp_path):
    result = translate(par_text(NOTE="open('made', 'w').write('x')") + "import os\nos.mkdir('made')\n")
    assert not (tmp_path / "made").exists() and "which recon does not run" in result.stdout
    assert keys_of(result) == keys_of(translate(par_text()))


def test_scan_that_has_moved_is_found_beside_the_file(cpu, translate, tmp_path):
    gone = {key: f"/gone/visitor/{PAR[key]}" for key in ("FILE_PREFIX", "BACKGROUND_FILE", "FLATFIELD_FILE")}
    result = translate(par_text(**gone), "a/old.par")
    assert "the scan is not there" in result.stderr
    assert relative_rms(run(cpu, result), direct()) < cpu.rounding
    shutil.rmtree(tmp_path / "a")
    assert "will NOT RUN" in translate(par_text(**gone)).stdout


def test_running_a_foreign_file_says_how_to_translate_it(cpu, translate):
    translate(par_text())
    assert "recon --inspect old.par" in cpu.raw("old.par", status=2).stderr


def respell(generator):
    """PAR as someone else would write it: in any order, with other words, comments and earlier values."""
    words = {"YES": ["1", "YES", "True"], "NO": ["0", "NO", "False"], "5.0": ["5", "5.", "0.5e+1", "+5.000"]}
    lines = ["FBFILTER = 2", "ANGLE_OFFSET = 12", "ANGLE_OFFSET = N.A."]
    for key, value in generator.sample(list(PAR.items()), len(PAR)):
        text = generator.choice(words.get(str(value), [str(value)]))
        if key.endswith(("FILE", "PREFIX")):
            text = generator.choice(["{}", "'{}'", '"{}"']).format(text)
        if key == "OPTIONS":
            text = text.replace(", ", generator.choice([",", " ,\n  ", ", # a = 1\n"]))
        lines.append(
            key + generator.choice(["=", " = ", "\t=  "]) + text + generator.choice(["", " ", " ! it's", " # 2"])
        )
        lines += generator.choice([[], [], [""], ["! FBFILTER = 3"], ["# \xb5m, ("]])
    text = "\n".join(lines).replace("\n", generator.choice(["\n", "\r\n"]))
    return text.encode(generator.choice(["utf-8", "utf-8-sig"]))


def test_any_spelling_gives_the_same_keys(translate):
    expected, generator = keys_of(translate(par_text())), random.Random(15)
    for _ in range(40):
        text = respell(generator)
        assert keys_of(translate(text)) == expected, text


def test_a_damaged_file_is_translated_or_refused_by_name(translate):
    generator, statuses = random.Random(16), []
    for _ in range(60):
        text = bytearray(respell(generator))
        for _ in range(generator.randint(1, 3)):
            text[generator.randrange(len(text))] = generator.choice(b"\0\n\\'\"{}[]()=;:,.9e\xff")
        result = translate(bytes(text), status=None)
        assert (
            result.status == 0 and "[input]" in result.stdout or result.status in (2, 3) and "old.par" in result.stderr
        )
        statuses.append(result.status)
    assert statuses.count(0) > 5 < statuses.count(2)
