/* How the ranks on a node share its GPUs. */
#include "scratch_files.h"

#include "pipeline/devices.h"
#include "run/machine.h"

static void slurm_states_the_cards_of_a_task(void **state) {
    (void)state;
    static const struct {
        const char *variable, *value;
        int count;
    } cases[] = {{"SLURM_GPUS_PER_TASK", "2", 2},
                 {"SLURM_GPUS_PER_TASK", "a100:2", 2},
                 {"SLURM_GPUS_PER_TASK", "volta:3,kepler:1", 4},
                 {"SLURM_TRES_PER_TASK", "gres:gpu:2", 2},
                 {"SLURM_TRES_PER_TASK", "cpu=16,gres/gpu:a100=3", 3},
                 {"SLURM_TRES_PER_TASK", "cpu:4,gres/gpu:a100", 1},
                 {"SLURM_TRES_PER_TASK", "cpu=16", 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        unsetenv("SLURM_GPUS_PER_TASK");
        unsetenv("SLURM_TRES_PER_TASK");
        assert_int_equal(machine_gpus_per_task(), 0);
        setenv(cases[i].variable, cases[i].value, 1);
        assert_int_equal(machine_gpus_per_task(), cases[i].count);
    }
}

/* Each card is followed by its number of workers, as in "1x1 3x1". */
static void assert_share(DeviceRequest request, int visible, const char *expected) {
    const CardShare share = devices_share_cards(&request, visible);
    char text[256] = "", *end = text;
    for (int i = 0; i < share.cards.count; i++)
        end += sprintf(end, "%s%dx%d", i ? " " : "", share.cards.numbers[i], share.sharers[i]);
    assert_string_equal(text, expected);
}

static void cards_are_private_only_if_no_more_are_visible_than_asked_for(void **state) {
    (void)state;
    const DeviceRequest second_of_two = {.local_index = 1, .local_count = 2, .gpus_per_task = 2};
    assert_share(second_of_two, 2, "0x1 1x1");
    assert_share(second_of_two, 4, "1x1 3x1");
    assert_share((DeviceRequest){.local_index = 3, .local_count = 4, .gpus_per_task = 1}, 1, "0x1");
    assert_share((DeviceRequest){.local_index = 3, .local_count = 4, .gpus_per_task = 1}, 4, "3x1");
}

static void ranks_and_repeated_numbers_share_a_card(void **state) {
    (void)state;
    assert_share((DeviceRequest){.local_index = 3, .local_count = 4}, 2, "1x2");
    assert_share((DeviceRequest){.devices = {.count = 3, .numbers = {1, 1, 0}}, .local_count = 1}, 2, "1x2 1x2 0x1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slurm_states_the_cards_of_a_task),
        cmocka_unit_test(cards_are_private_only_if_no_more_are_visible_than_asked_for),
        cmocka_unit_test(ranks_and_repeated_numbers_share_a_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
