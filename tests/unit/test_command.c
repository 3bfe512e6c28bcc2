/* The command line: flags, shards, sweeps and scan lists. */
#include "scratch_files.h"

#include "cli/command.h"

static Command command;
static Settings settings;
static Error error;

/* The words of `line` are separated by |. */
static bool parse(const char *line) {
    static char words[1024];
    char *argv[32] = {"recon"}, *rest = words;
    int argc = 1;
    command_free(&command);
    snprintf(words, sizeof words, "%s", line);
    while (rest && *line) argv[argc++] = strsep(&rest, "|");
    return command_parse(argc, argv, &command, &error);
}

/* Replaces the environment by `variables`: NAME=VALUE, separated by blanks. */
static bool parse_shard(const char *flag, const char *variables) {
    char text[512], *rest = text;
    assert_int_equal(clearenv(), 0);
    snprintf(text, sizeof text, "%s", variables);
    while (rest && *variables) {
        const char *name = strsep(&rest, "=");
        assert_int_equal(setenv(name, strsep(&rest, " "), 1), 0);
    }
    snprintf(text, sizeof text, "p.ini|--shard|%s", flag);
    return parse(text);
}

static void flags_are_read_in_any_order_and_form(void **state) {
    (void)state;
    write_text("-p.ini", "[input]\npath=a.h5\nbinning=2\n");
    assert_accepted(parse("--set=input.binning=3|--dry-run|--set|input.binning = 4|--quiet|--restart|--|-p.ini"),
                    &error);
    assert_true(command.action == ACTION_RUN && command.dry_run && command.restart && command.level == LOG_QUIET);
    assert_true(!command.shard.given && command.shard.count == 1 && command.shard.local_count == 1);
    assert_accepted(command_settings(&command, 0, 0, &settings, &error), &error);
    assert_int_equal(settings.input.binning, 4);
    assert_true(parse("-h") && command.action == ACTION_HELP);
    assert_true(parse("p.ini|--version") && command.action == ACTION_VERSION);
    assert_true(parse("--inspect|x y.h5|--set|input.entry=/e") && command.action == ACTION_INSPECT);
    assert_accepted(command_settings(&command, 0, 0, &settings, &error), &error);
    assert_in_scratch(settings.input.path, "x y.h5");
    assert_string_equal(settings.input.entry, "/e");
}

static void bad_usage_is_refused_with_advice(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "no parameter file"},
        {"p.ini|--dryrun", "did you mean --dry-run?"},
        {"p.ini|--verb", "did you mean --verbose?"},
        {"p.ini|--center=3", "--set SECTION.KEY=VALUE"},
        {"p.ini|--set", "--set needs a value"},
        {"p.ini|--scans|--quiet", "--scans needs a value"},
        {"p.ini|--quiet=1", "takes no value"},
        {"p.ini|--set|input.rows=x", "--set: input.rows: 'x' is not"},
        {"p.ini|--shard|0/2|--shard|1/2", "given twice"},
        {"p.ini|--shard|0/2|--restart", "--restart does not go with --shard"},
        {"--inspect|p_1.tif|p_2.tif", "put a pattern in quotes"},
        {"--scans|l.txt|--set|input.path=a", "comes from the lines"},
        {"p.ini|--shard|2/2", "no part 2 of 2"},
        {"p.ini|--shard|-1/2", "no part -1 of 2"},
        {"p.ini|--shard|0/0", "no part 0 of 0"},
        {"p.ini|--shard|/4", "it takes I/N"},
        {"p.ini|--shard|1/4x", "it takes I/N"},
        {"p.ini|--sweep|input.path=a,b", "cannot be swept"},
        {"p.ini|--sweep|run.threads=1,2", "cannot be swept"},
        {"p.ini|--sweep|output.path=a,b", "cannot be swept"},
        {"p.ini|--sweep|geometry.center=", "a value is missing"},
        {"p.ini|--sweep|geometry.center=1,1.0", "1 comes twice"},
        {"p.ini|--sweep|geometry.center=5:1", "range is empty"},
        {"p.ini|--sweep|geometry.center=1:5:0", "range is empty"},
        {"p.ini|--sweep|geometry.center=1:", "start:stop:step"},
        {"p.ini|--sweep|geometry.center=1:5,9", "start:stop:step"},
        {"p.ini|--sweep|geometry.center=0:2000", "more than 1000 values"},
        {"p.ini|--sweep|input.binning=1:3:0.5", "'1.5' is not a whole number"},
        {"p.ini|--sweep|correction.rings=none,maen", "did you mean mean?"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) assert_refused(parse(cases[i][0]), &error, STATUS_USAGE, cases[i][1]);
}

static void launchers_give_the_part_and_the_local_rank(void **state) {
    (void)state;
    static const struct {
        const char *flag, *variables;
        int numbers[4];
    } cases[] = {
        {"2/5", "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", {2, 5, 0, 1}},
        {"auto", "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE=2", {1, 2, 1, 2}},
        {"auto",
         "SLURM_PROCID=9 SLURM_STEP_NUM_TASKS=11 SLURM_LOCALID=1 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=4(x2),3",
         {9, 11, 1, 3}},
        {"auto",
         "PMI_RANK=3 PMI_SIZE=4 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2",
         {3, 4, 1, 2}},
        {"auto",
         "PMI_RANK=1 PMI_SIZE=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE=2",
         {1, 2, 1, 2}},
        {"auto",
         "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_LOCAL_RANK=2 OMPI_COMM_WORLD_LOCAL_SIZE=3 "
         "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",
         {5, 6, 2, 3}},
        {"auto", "PMI_RANK=1 PMI_SIZE=2", {1, 2, 0, 1}},
        {"array",
         "SLURM_ARRAY_TASK_ID=5 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=5 SLURM_ARRAY_TASK_STEP=2 "
         "SLURM_ARRAY_TASK_COUNT=3",
         {2, 3, 0, 1}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_accepted(parse_shard(cases[i].flag, cases[i].variables), &error);
        const Shard *shard = &command.shard;
        const int numbers[4] = {shard->index, shard->count, shard->local_index, shard->local_count};
        assert_true(shard->given);
        assert_memory_equal(numbers, cases[i].numbers, sizeof numbers);
    }
}

static void launches_that_would_lose_slices_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"auto", "", "neither srun nor mpirun"},
        {"auto", "SLURM_PROCID=0 SLURM_NTASKS=2", "put srun before recon"},
        {"auto", "SLURM_ARRAY_TASK_ID=1", "use --shard array"},
        {"auto", "PMI_SIZE=2", "PMI_RANK is not set"},
        {"auto", "PMI_SIZE=2 PMI_RANK=2", "no part 2 of 2"},
        {"array", "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", "no Slurm array task"},
        {"array",
         "SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=9 SLURM_ARRAY_TASK_STEP=1 "
         "SLURM_ARRAY_TASK_COUNT=3",
         "not evenly spaced"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(parse_shard(cases[i][0], cases[i][1]), &error, STATUS_USAGE, cases[i][2]);
}

static void trials_are_named_by_the_value_used(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"geometry.center=290:291.5:0.5", "center_290.00 center_290.50 center_291.00 "},
        {"geometry.center=0.1:0.4:0.1", "center_0.10 center_0.20 center_0.30 "},
        {"geometry.center=0.125:-0.25:-0.125", "center_0.125 center_0.00 center_-0.125 "},
        {"geometry.center=1.001, 1.002,AUTO", "center_1.001 center_1.002 center_auto "},
        {"correction.min_transmission=1e-6,1e-20", "min_transmission_0.000001 min_transmission_1e-20 "},
        {"input.binning=1:3", "binning_1 binning_2 "},
        {"Reconstruction.Filter=HANN,shepp_logan", "filter_hann filter_shepp-logan "},
        {"input.views=0:90,90:", "views_0-90 views_90- "},
        {"denoise.spacing=1 1 1,1 1 2.5", "spacing_1_1_1 spacing_1_1_2.5 "},
        {"geometry.shifts=a/s t.txt,b/s t.txt", "shifts_s_t.txt shifts_s_t.txt_2 "},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char line[256], names[1024] = "";
        snprintf(line, sizeof line, "--set|input.path=a|--set|denoise.method=tv|--sweep|%s", cases[i][0]);
        assert_accepted(parse(line), &error);
        assert_int_equal(command.action, ACTION_SWEEP);
        char *end = names;
        for (int trial = 0; trial < command.trial_count; trial++) {
            assert_accepted(command_settings(&command, 0, trial, &settings, &error), &error);
            const char *name = command_trial_name(&command, trial);
            end = stpcpy(stpcpy(end, name), " ");
            if (i < 3) assert_true(settings.geometry.center == strtod(name + strlen("center_"), NULL));
        }
        assert_string_equal(names, cases[i][1]);
    }
}

static void a_sweep_supplies_its_key_and_needs_it_to_matter(void **state) {
    (void)state;
    assert_accepted(parse("--set|input.path=a|--set|phase.method=paganin|--sweep|phase.delta_beta=10,100"), &error);
    assert_accepted(command_settings(&command, 0, 0, &settings, &error), &error);
    assert_accepted(parse("--set|input.path=a|--sweep|phase.delta_beta=10,100"), &error);
    assert_refused(command_settings(&command, 0, 0, &settings, &error), &error, STATUS_USAGE, "no effect without");
}

static void each_file_runs_with_each_line_of_the_list(void **state) {
    (void)state;
    assert_int_equal(mkdir("day", 0700), 0);
    write_text("p.ini", "[geometry]\ncenter=1\n");
    write_text("day/list.txt",
               u8"\ufeff# Tuesday\r\n\r\n"
               "a b T=300.h5 # geometry.center=9 input.binning=9\r\n"
               "\"c d.e=f.h5\"\tinput.exclude=0, 10:13  geometry.center = 3 output.path='x #1' ; done\r\n"
               "e.h5 input.binning=99");
    assert_accepted(parse("missing.ini|p.ini|--scans|day/list.txt|--set|geometry.center=2"), &error);
    assert_int_equal(command.run_count, 6);
    assert_refused(command_settings(&command, 2, 0, &settings, &error), &error, STATUS_USAGE, "missing.ini: cannot");
    assert_string_equal(command_run_name(&command, 3), "day/list.txt:3 (a b T=300.h5) with p.ini");
    assert_accepted(command_settings(&command, 3, 0, &settings, &error), &error);
    assert_in_scratch(settings.input.path, "day/a b T=300.h5");
    assert_in_scratch(settings.output.path, "a b T=300_rec");
    assert_true(settings.geometry.center == 2 && settings.input.binning == 1);
    assert_accepted(command_settings(&command, 4, 0, &settings, &error), &error);
    assert_in_scratch(settings.input.path, "day/c d.e=f.h5");
    assert_in_scratch(settings.output.path, "day/x #1");
    assert_true(settings.geometry.center == 3 && settings.input.exclude.count == 2);
    assert_refused(command_settings(&command, 5, 0, &settings, &error), &error, STATUS_USAGE,
                   "day/list.txt:5: input.binning: 99 is too large");
}

static void malformed_lists_give_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"# nothing\n", "l.txt: lists no scans"},
        {"a.h5\nb.h5 center=3\n", "l.txt:2: no section is given for the key 'center'"},
        {"a.h5 geometry.centre=3\n", "l.txt:1: unknown key"},
        {"a.h5 input.rows=1 input.rows=2\n", "l.txt:1: input.rows is repeated"},
        {"input.rows=1 a.h5\n", "l.txt:1: the line starts with a key"},
        {"\"a.h5 input.rows=1\n", "l.txt:1: the quote is never closed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_text("l.txt", cases[i][0]);
        assert_refused(parse("--scans|l.txt"), &error, STATUS_USAGE, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_are_read_in_any_order_and_form),
        cmocka_unit_test(bad_usage_is_refused_with_advice),
        cmocka_unit_test(launchers_give_the_part_and_the_local_rank),
        cmocka_unit_test(launches_that_would_lose_slices_are_refused),
        cmocka_unit_test(trials_are_named_by_the_value_used),
        cmocka_unit_test(a_sweep_supplies_its_key_and_needs_it_to_matter),
        cmocka_unit_test(each_file_runs_with_each_line_of_the_list),
        cmocka_unit_test(malformed_lists_give_their_line),
    };
    const int failures = cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
    command_free(&command);
    return failures;
}
