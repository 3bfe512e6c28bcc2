/* From parameter files and overrides to Settings, and back. */
#include "scratch_files.h"

#include <math.h>

#include "base/log.h"
#include "base/text.h"
#include "params/options.h"
#include "params/params.h"

static Settings settings;
static Error error;

static bool load_text(const char *text) {
    return params_load(write_text("p.ini", text), NULL, 0, &settings, &error);
}

/* Applies the assignments to a run of scan.h5. */
#define SET(...) load_set((const char *[]){__VA_ARGS__, NULL})
static bool load_set(const char *const *assignments) {
    Override overrides[8] = {{"input.path=scan.h5", "--set", NULL}};
    int count = 1;
    for (; *assignments; assignments++) overrides[count++] = (Override){*assignments, "--set", NULL};
    return params_load(NULL, overrides, count, &settings, &error);
}

static void assert_value(const char *key, const char *expected) {
    char *value = params_key_value(&settings, (int)(option_find("", key, &error) - OPTIONS), &error);
    assert_string_equal(value, expected);
    free(value);
}

static void defaults_are_those_of_the_interface(void **state) {
    (void)state;
    assert_accepted(load_text("[input]\npath=scan.h5"), &error);
    assert_true(settings.input.rows.stop == RANGE_OPEN && settings.input.views.step == 1 &&
                settings.input.binning == 1);
    assert_true(isnan(settings.geometry.center) && isnan(settings.input.angle_start_deg));
    assert_true(isnan(settings.correction.zingers) && isnan(settings.output.range[1]));
    assert_true(settings.correction.min_transmission == 1e-6 && settings.reconstruction.cutoff == 1);
    assert_true(settings.denoise.tv_iterations == 50 && settings.denoise.spacing[2] == 1);
    assert_true(settings.reconstruction.size == 0 && settings.run.host_memory == 0 && !settings.output.overwrite);
    assert_in_scratch(settings.output.path, "scan_rec");
}

static void values_reach_their_fields(void **state) {
    (void)state;
    assert_accepted(SET("reconstruction.filter=BUTTERWORTH", "output.format=hdf5_parts", "input.values=line-integrals",
                        "geometry.half_acquisition=off", "output.sync=TRUE", "run.gpu_memory=1.5GiB",
                        "run.devices=1,0,0"),
                    &error);
    assert_true(settings.reconstruction.filter == FILTER_BUTTERWORTH && settings.output.format == FORMAT_HDF5_PARTS);
    assert_true(settings.input.values == VALUES_LINE_INTEGRALS && settings.geometry.half_acquisition == CHOICE_NO);
    assert_true(settings.output.sync && settings.run.gpu_memory == 1536 * MEBIBYTE);
    assert_true(settings.run.devices.count == 3 && settings.run.devices.numbers[0] == 1);
}

static void values_have_one_canonical_text(void **state) {
    (void)state;
    static const char *const cases[][3] = {{"geometry.center", "295,50", "295.5"},
                                           {"input.rows", ":", "all"},
                                           {"input.rows", "7:8", "7"},
                                           {"input.rows", "Middle", "middle"},
                                           {"input.views", "::2", "0::2"},
                                           {"input.exclude", "0 10:13", "0, 10:13"},
                                           {"input.exclude", "auto, 10:13", "auto, 10:13"},
                                           {"input.exclude", "[10:13 AUTO auto]", "auto, 10:13"},
                                           {"input.exclude", "Auto", "auto"},
                                           {"input.checks", "off", "no"},
                                           {"output.range", "-1,5", "-1, 5"},
                                           {"output.range", "-0,5 1,5", "-0.5, 1.5"},
                                           {"output.range", "[0,5, 2]", "0.5, 2"},
                                           {"denoise.gaussian_sigma_px", "1,5", "1.5, 1.5, 1.5"},
                                           {"denoise.spacing", "1,1,2", "1, 1, 2"},
                                           {"run.host_memory", "0.5 gb", "512M"},
                                           {"correction.zingers", "OFF", "off"},
                                           {"reconstruction.size", "010", "10"},
                                           {"input.flats", "NONE", "none"},
                                           {"input.flats", "/exchange//x", "/exchange//x"},
                                           {"input.binning", "", "1"},
                                           {"input.angle_start_deg", "0", ""}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char assignment[128];
        snprintf(assignment, sizeof assignment, "%s=%s", cases[i][0], cases[i][1]);
        assert_accepted(SET(assignment), &error);
        assert_value(cases[i][0], cases[i][2]);
    }
}

static void bad_values_say_what_is_wrong(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"geometry.centre=3", "did you mean geometry.center?"},
        {"geometry.energy=3", "did you mean geometry.energy_kev?"},
        {"input.center=3", "did you mean geometry.center?"},
        {"denoize.method=tv", "did you mean denoise.method?"},
        {"output.pth=x", "did you mean output.path?"},
        {"filter=hann", "did you mean reconstruction.filter?"},
        {"geometry.pixelsize=1", "did you mean geometry.pixel_size_um?"},
        {"geometry.rotation_center=1", "did you mean geometry.center?"},
        {"input.banana=1", "unknown key 'input.banana'; 'recon --help' lists the keys"},
        {"output.weather=1", "unknown key 'output.weather'; 'recon --help' lists the keys"},
        {"x=1", "the key 'x'; 'recon --help' lists the keys"},
        {"geometry.center", "not SECTION.KEY=VALUE"},
        {"geometry.center=29 5", "'29 5' is not a number; it takes auto, or a number"},
        {"reconstruction.filter=haming", "did you mean hamming?"},
        {"output.sync=maybe", "it takes yes or no"},
        {"input.binning=17", "17 is too large; it takes a whole number from 1 to 16"},
        {"reconstruction.size=0", "too small"},
        {"reconstruction.cutoff=0", "too small"},
        {"correction.rings_width_px=20", "20 is even"},
        {"input.columns=0:64:2", "gaps"},
        {"reconstruction.region_y=::2", "gaps"},
        {"input.views=middle", "'middle' is not"},
        {"correction.air_columns=auto, 0:40", "'auto' is not"},
        {"input.exclude=none, auto", "'none' is not"},
        {"input.angles=none", "cannot be none"},
        {"denoise.tv_weight=0", "too small"},
        {"denoise.tv_weight=inf", "not a number"},
        {"denoise.spacing=1,1,0", "too small"},
        {"denoise.spacing=1", "not 3 numbers"},
        {"denoise.gaussian_sigma_px=1 2", "not 3 numbers"},
        {"denoise.gaussian_sigma_px=-1", "too small"},
        {"output.range=2,1", "must be the lower"},
        {"output.path={nmae}", "{nmae} is neither"},
        {"run.host_memory=8", "no unit"},
        {"run.host_memory=8X", "not a size"},
        {"run.host_memory=1e30G", "too large"},
        {"run.devices=-1", "too small"},
        {"input.path=", "input.path is not given"},
        {"input.angle_step_deg=0", "would not turn"},
        {"input.angle_last_deg=0", "would not turn"},
        {"input.angle_start_deg=5", "needs input.angle_step_deg"},
        {"phase.method=paganin", "needs phase.delta_beta"},
        {"phase.unsharp_amount=1", "needs phase.unsharp_sigma_px"},
        {"phase.unsharp_sigma_px=1", "needs phase.unsharp_amount"},
        {"denoise.method=gaussian", "needs denoise.gaussian_sigma_px"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) assert_refused(SET(cases[i][0]), &error, STATUS_USAGE, cases[i][1]);
    assert_refused(SET("input.angle_step_deg=1", "input.angle_last_deg=9"), &error, STATUS_USAGE, "both given");
    assert_refused(SET("input.angle_step_deg=1", "input.angles=a.txt"), &error, STATUS_USAGE, "together with");
    assert_refused(SET("input.rows=::2", "input.binning=2"), &error, STATUS_USAGE, "neighbouring rows");
    assert_refused(SET("reconstruction.filter=hann", "reconstruction.filter_file=w"), &error, STATUS_USAGE, "a window");
    assert_accepted(SET("input.angle_step_deg=1", "input.angle_last_deg=9", "input.angle_step_deg="), &error);
}

static void files_escape_the_traps_of_iniparser(void **state) {
    (void)state;
    static const char *const texts[] = {
        u8"\ufeff[input]\r\npath=run#3;x/a.h5\r\n[geometry]\r\ncenter=10",
        "[input] # the scan\npath = run#3;x/a.h5 # a=b\n[geometry] ; x = y\ncenter = 10;remark\n",
        "[ INPUT ]\n\tPath\t=\t\"run#3;x/a.h5\"\t; \"old\"\n# C:\\data\\\n[Geometry]\n# ends in \\\nCENTER: '010'\n",
        "input.path = run#3;x/a.h5 #/old/b.h5\ngeometry.center = 1e1#remark\ninput.flats =\n",
        u8"[geometry]\n[input]\npath = \u201crun#3;x/a.h5\u201d\n[geometry]\ncenter\u00a0=\u00a010\u00a0\n",
    };
    for (int i = 0; i < COUNT_OF(texts); i++) {
        assert_accepted(load_text(texts[i]), &error);
        assert_in_scratch(settings.input.path, "run#3;x/a.h5");
        assert_true(settings.geometry.center == 10);
    }
    assert_accepted(load_text("[input]\npath = a\\\nentry = \"b\\\\%41\"\n"), &error);
    assert_in_scratch(settings.input.path, "a\\");
    assert_string_equal(settings.input.entry, "b\\\\%41");
}

static void faults_in_files_give_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "p.ini: input.path is not given"},
        {"[input]\r\npath=a\r\n\r\n[geometry]\r\n[input]\r\nPATH=b", "p.ini:6: input.path is repeated: line 2"},
        {"# c\n[imput]\n", "p.ini:2: unknown section [imput]; did you mean [input]?"},
        {"[sample]\n", "p.ini:1: unknown section [sample]; 'recon --help' lists the sections"},
        {"[input]\npaht=a", "p.ini:2: unknown key 'input.paht'; did you mean input.path?"},
        {"path=a", "p.ini:1: no section is given for the key 'path'"},
        {"[input\n", "p.ini:1: '[input' is not a section heading"},
        {"[input] path=a\n", "p.ini:1: '[input] path=a' is not a section heading"},
        {"[input] [geometry]\n", "p.ini:1: '[input] [geometry]' is not a section heading"},
        {"[input = a\n", "p.ini:1: '[input = a' is not a section heading"},
        {"[input]\n\"path\" = a\n", "p.ini:2: cannot read '\"path\" = a'"},
        {"[input]\n= a\n", "p.ini:2: cannot read '= a'"},
        {"[input]\npath a.h5\n", "p.ini:2: cannot read 'path a.h5'"},
        {"[input]\npath=\"a.h5\n", "p.ini:2: input.path: the quote is never closed"},
        {"[input]\npath=\"a\" b\n", "p.ini:2: input.path: text follows the closing quote"},
        {"[input]\npath=$'a\\q'\n", "backslash"},
        {"[input]\npath=run #4/a.h5\n", "p.ini:2: input.path: '#4/a.h5' could be part of the path"},
        {"[input]\npath=a\nexclude=3; 7\n", "p.ini:3: input.exclude: '3;' is not"},
        {"[input]\npath=a\n[geometry]\ncenter= # later\n", "p.ini:4: geometry.center: no value is given"},
        {"[input]\npath=a\n\n[phase]\nmethod=paganin\n", "p.ini:5: phase.method = paganin needs"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) assert_refused(load_text(cases[i][0]), &error, STATUS_USAGE, cases[i][1]);
    assert_refused(params_load(".", NULL, 0, &settings, &error), &error, STATUS_USAGE, "is a folder");
}

static void names_that_exist_settle_doubtful_paths(void **state) {
    (void)state;
    assert_true(mkdir("run #3", 0700) == 0 && mkdir("caf\xe9", 0700) == 0 && mkdir("at 12:", 0700) == 0);
    write_text("scan #2.h5", "");
    static const char *const cases[][2] = {{"run #3/p_*.tif # views", "run #3/p_*.tif"},
                                           {"scan #2.h5 # the second", "scan #2.h5"},
                                           {"caf\xe9/a.h5", "caf\xe9/a.h5"},
                                           {"th\xe9/a.h5", u8"th\u00e9/a.h5"},
                                           {"at 12:/f_*.tif", "at 12:/f_*.tif"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[128];
        snprintf(text, sizeof text, "[input]\npath=a\nflats=%s", cases[i][0]);
        assert_accepted(load_text(text), &error);
        assert_in_scratch(settings.input.flats.path, cases[i][1]);
    }
}

static void paths_start_where_they_were_typed(void **state) {
    (void)state;
    assert_true(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 && symlink("a/b", "link") == 0);
    assert_int_equal(setenv("HOME", scratch, 1), 0);
    write_text("a/p.ini",
               "[input]\npath=./b//../s.h5\nflats=f.h5:/x/y\ndarks=~/d/\n[geometry]\nshifts=../link/../s.txt");
    const Override overrides[] = {{"input.angles=t.txt", "--set", NULL},
                                  {"reconstruction.filter_file=w", "list", "a/b"}};
    assert_accepted(params_load("a/p.ini", overrides, 2, &settings, &error), &error);
    assert_in_scratch(settings.input.path, "a/s.h5");
    assert_in_scratch(settings.input.flats.path, "a/f.h5");
    assert_string_equal(settings.input.flats.dataset, "/x/y");
    assert_in_scratch(settings.input.darks.path, "d");
    assert_in_scratch(settings.geometry.shifts, "a/s.txt");
    assert_in_scratch(settings.input.angles.path, "t.txt");
    assert_in_scratch(settings.reconstruction.filter_file, "a/b/w");
    assert_in_scratch(settings.output.path, "s_rec");
}

static void output_names_follow_the_input(void **state) {
    (void)state;
    assert_true(mkdir("day", 0700) == 0 && mkdir("day/v1.5", 0700) == 0);
    static const char *const cases[][2] = {{"input.path=day/s.1.h5", "s.1/day{x}"},
                                           {"input.path=day/v1.5/", "v1.5/day{x}"},
                                           {"input.path=day/v1.5/p_*.tif", "v1.5/day{x}"},
                                           {"input.path=day/~.h5", "~/day{x}"},
                                           {"input.path=day/{parent}.h5", "{parent}/day{x}"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_accepted(SET("output.path={name}/{PARENT}{{x}}", cases[i][0]), &error);
        assert_in_scratch(settings.output.path, cases[i][1]);
    }
}

static void exclude_takes_auto_among_its_ranges(void **state) {
    (void)state;
    const RangeList *list = &settings.input.exclude;
    assert_accepted(load_text("[input]\npath = a\nexclude = auto, 10:13 # shutter\nchecks = no"), &error);
    char *resolved = params_format(&settings, &error);
    assert_accepted(load_text(resolved), &error);
    free(resolved);
    assert_true(list->automatic && list->count == 1 && list->ranges[0].start == 10 && list->ranges[0].stop == 13);
    assert_true(settings.input.checks); /* it does not shape the result, so recon.ini leaves it out */
    assert_accepted(SET("input.exclude=auto", "input.exclude=10:13"), &error);
    assert_false(list->automatic);
}

static void idle_keys_stay_out_of_the_result_and_draw_a_warning(void **state) {
    (void)state;
    assert_accepted(SET("denoise.tv_weight=2", "geometry.energy_kev=20", "run.threads=3", "output.overwrite=1"),
                    &error);
    params_warn_of_idle_keys(&settings);
    assert_int_equal(log_warning_count(), 1);
    assert_string_equal(log_warning_text(0), "denoise.tv_weight has no effect without denoise.method = tv");
    char *with_idle = params_format(&settings, &error);
    assert_accepted(SET("output.path=elsewhere"), &error);
    char *plain = params_format(&settings, &error);
    assert_string_equal(with_idle, plain);
    free(with_idle);
    free(plain);
}

static void any_text_survives_the_resolved_file(void **state) {
    (void)state;
    static const char *const pieces[] = {"a",      " ",  "#",  ";",   "\"",   "'",   "\\",       "$'",
                                         "{name}", "}",  "=",  "%41", "[",    "]",   ":",        "~",
                                         "\n",     "\r", "\t", "1",   "\xff", "x41", u8"\u00a0", u8"\u201c"};
    unsigned short seed[3] = {4};
    for (int round = 0; round < 400; round++) {
        char text[3600] = "", entry[4000], path[4000];
        char *end = text;
        for (int i = random_below(seed, round % 20 ? 8 : 580); i >= 0; i--)
            end = stpcpy(end, pieces[random_below(seed, COUNT_OF(pieces))]);
        snprintf(entry, sizeof entry, "input.entry=%s", text);
        snprintf(path, sizeof path, "input.path=./%s", text);
        assert_accepted(SET(entry, path, "geometry.center=0.30000000000000004", "input.darks=d.h5:/a b"), &error);
        assert_string_equal(settings.input.entry, text);
        const Settings before = settings;
        char *resolved = params_format(&settings, &error);
        assert_true(text_is_utf8(resolved));
        assert_accepted(load_text(resolved), &error);
        free(resolved);
        assert_memory_equal(&settings, &before, offsetof(Settings, output));
        assert_string_equal(settings.output.path, scratch);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_those_of_the_interface),
        cmocka_unit_test(values_reach_their_fields),
        cmocka_unit_test(values_have_one_canonical_text),
        cmocka_unit_test(bad_values_say_what_is_wrong),
        cmocka_unit_test(files_escape_the_traps_of_iniparser),
        cmocka_unit_test(faults_in_files_give_their_line),
        cmocka_unit_test(names_that_exist_settle_doubtful_paths),
        cmocka_unit_test(paths_start_where_they_were_typed),
        cmocka_unit_test(output_names_follow_the_input),
        cmocka_unit_test(exclude_takes_auto_among_its_ranges),
        cmocka_unit_test(idle_keys_stay_out_of_the_result_and_draw_a_warning),
        cmocka_unit_test(any_text_survives_the_resolved_file),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
