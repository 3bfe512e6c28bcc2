"""Parameter and angle files as people save and type them, through the real program."""

import os

import pytest
from phantoms import write_ball_scan
from support import assert_same_voxels

CLEAN = """\
[input]
path = données #1/scan.h5
rows = 1:3
[geometry]
center = 16.25
[reconstruction]
filter = shepp-logan
[output]
path = out
[run]
backend = cpu
"""
KEYS = {"input.rows": "1:3", "geometry.center": 16.25, "reconstruction.filter": "shepp-logan"}

SAVED = {
    "bom_and_crlf": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "utf16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "windows_1252": CLEAN.replace("données #1/scan.h5", '"données #1/scan.h5"').encode("cp1252"),
    "windows_1252_unquoted": CLEAN.encode("cp1252"),
    "case_tabs_no_last_newline": CLEAN.replace(" = ", "\t=\t")
    .replace("ter", "TER")
    .replace("[in", "[IN")[:-1]
    .encode(),
    "comments_everywhere": CLEAN.replace("\n", " ; a = b\n# C:\\old\\\n").encode(),
    "decimal_comma": CLEAN.replace("16.25", "16,25").encode(),
    "home": CLEAN.replace("données", "~/données").encode(),
}


@pytest.fixture
def scan(tmp_path):
    (tmp_path / "données #1").mkdir()
    return write_ball_scan(tmp_path / "données #1" / "scan.h5", width=32, views=48)


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(cpu, scan, tmp_path, form):
    (tmp_path / "p.ini").write_bytes(SAVED[form])
    result = cpu.raw(tmp_path / "p.ini", folder="out", cwd="/", env={"HOME": str(tmp_path)})
    assert_same_voxels(result.volume, cpu(scan, KEYS).volume)


@pytest.mark.parametrize(
    ("title", "line", "encoding"),
    [("", "{}\n", "ascii"), ("Winkel (°)\r\n", "{};;\r\n", "cp1252"), ("# theta\n", '\t"{}" # a\n', "utf-16")]
    + [("view,angle\n", "{1},{0}\n", "ascii"), ("", "{1}\t{0}\n", "ascii"), ("", "{},", "ascii")],
)
def test_an_angle_file_as_people_save_it_gives_the_clean_result(cpu, scan, tmp_path, title, line, encoding):
    angles = scan.angles + 30
    text = title + "".join(line.format(angle, view) for view, angle in enumerate(angles))
    (tmp_path / "angles.txt").write_bytes((text.replace(".", ",") if ";" in line else text).encode(encoding))
    from_file = cpu(scan, {"input.angles": "angles.txt"}).volume
    scan.angles = angles
    assert_same_voxels(from_file, cpu(scan.save()).volume)


def test_a_bad_angle_file_is_an_input_error_with_its_line(cpu, scan, tmp_path):
    (tmp_path / "angles.txt").write_text("0\n3.75\n7.5O\n")
    assert "angles.txt:3: '7.5O' is not" in cpu(scan, {"input.angles": "angles.txt"}, status=3).stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("center", "centre", "p.ini:5: unknown key 'geometry.centre'; did you mean geometry.center?"),
        ("16.25", "16.25px", "p.ini:5: geometry.center: '16.25px' is not a number"),
        ("16.25", "16,250", "p.ini:5: geometry.center: the comma in '16,250' could mark decimals or thousands"),
        ("rows = 1:3", "rows = 1:3\nRows = 2", "p.ini:4: input.rows is repeated: line 3"),
    ],
)
def test_a_fault_is_one_message_and_nothing_is_written(cpu, scan, tmp_path, old, new, words):
    (tmp_path / "p.ini").write_bytes(CLEAN.replace(old, new).encode())
    result = cpu.raw("p.ini", status=2)
    assert words in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_the_resolved_file_reproduces_a_run_whatever_its_path_holds(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", width=32)
    folder = tmp_path.joinpath(os.fsdecode(b"a \"b' #;\\ {name} \xff"), *["x" * 200] * 6)
    folder.mkdir(parents=True)
    scan.path = scan.path.rename(folder / "scan.h5")
    first = cpu(scan, {"reconstruction.cutoff": 0.1 + 0.2})
    (first.folder / "recon.ini").read_bytes().decode("utf-8")
    again = cpu.repeat(first)
    assert_same_voxels(again.volume, first.volume)
    assert (again.folder / "recon.ini").read_bytes() == (first.folder / "recon.ini").read_bytes()


def test_the_same_run_spelled_differently_resumes(cpu, scan, tmp_path):
    (tmp_path / "link").symlink_to(scan.path.parent)
    first = cpu(scan, KEYS | {"output.path": "out"})
    written = {path: path.stat().st_mtime_ns for path in first.folder.glob("slice_*.tif")}
    respelled = {"input.rows": "01:3:1", "geometry.center": "1625e-2", "reconstruction.filter": "Shepp_Logan"}
    cpu("./link//scan.h5", respelled | {"output.path": "link/../out/", "input.views": ":"})
    assert len(written) == 2 and written == {path: path.stat().st_mtime_ns for path in written}


def test_a_key_without_effect_draws_a_warning(cpu, scan):
    result = cpu(scan, {"phase.delta_beta": 100})
    assert "phase.delta_beta has no effect without phase.method = paganin" in result.stderr


RING_KEYS = {"rings_width_px": 9, "rings_large_width_px": 31, "rings_snr": 1.1, "rings_levels": 4, "rings_sigma": 9}
DENOISE_KEYS = {"tv_weight": 1e-3, "tv_iterations": 3, "spacing": "1,2,3", "gaussian_epsilon": 0.5}


@pytest.mark.parametrize(
    ("method", "section", "tuning"),
    [({"correction.rings": name}, "correction", RING_KEYS) for name in ("none", "mean", "stripes", "wavelet")]
    + [({"denoise.method": name}, "denoise", DENOISE_KEYS) for name in ("none", "tv", "gaussian")],
)
def test_keys_that_the_resolved_file_omits_do_not_change_the_volume(cpu, scan, method, section, tuning):
    """Resuming compares the same keys, so one that is wrongly omitted would mix two results in one folder."""
    scan.data[:, :, 9:12] //= 2
    method = method | {"denoise.gaussian_sigma_px": 1}
    plain = cpu(scan.save(), method)
    kept = (plain.folder / "recon.ini").read_text()
    omitted = {f"{section}.{key}": value for key, value in tuning.items() if f"\n{key} = " not in kept}
    assert omitted
    assert_same_voxels(cpu(scan, method | omitted).volume, plain.volume)
