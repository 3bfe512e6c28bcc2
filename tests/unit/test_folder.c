/* Files whose content arrives in strips. */
#include "scratch_files.h"

#include "volume/folder.h"

static const char text[] = "abcdefgh";

/* Gives `text` three bytes at a time, and fails at the offset in `source`. */
static bool fetch_text(void *source, Strip *strip, Error *error) {
    strip->voxels = text + strip->offset;
    strip->bytes = min_int64(3, (int64_t)strlen(text) - strip->offset);
    return strip->offset != *(const int *)source || FAIL(error, STATUS_FAILED, "the card fell off the bus");
}

static bool put_text(Folder *folder, int failing_offset, Error *error) {
    Strips strips = {{text, 0, 3}, fetch_text, &failing_offset};
    assert_accepted(folder_open(folder, error), error);
    return folder_put_strips(folder, "slice", (Bytes){"12", 2}, &strips, error);
}

static void strips_follow_the_head(void **state) {
    (void)state;
    Error error;
    Folder folder = {.path = "."};
    Bytes content;
    assert_accepted(put_text(&folder, -1, &error), &error);
    assert_accepted(folder_read(&folder, "slice", &content, &error), &error);
    assert_string_equal(content.data, "12abcdefgh");
    free(content.data);
    folder_close(&folder);
}

static void a_strip_that_does_not_arrive_leaves_its_message_and_no_file(void **state) {
    (void)state;
    Error error;
    Folder folder = {.path = "."};
    assert_refused(put_text(&folder, 6, &error), &error, STATUS_FAILED, "fell off the bus");
    assert_false(folder_has(&folder, "slice"));
    assert_false(folder_has(&folder, partial_name("slice").text));
    folder_close(&folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(strips_follow_the_head, enter_scratch, leave_scratch),
        cmocka_unit_test_setup_teardown(a_strip_that_does_not_arrive_leaves_its_message_and_no_file, enter_scratch,
                                        leave_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
