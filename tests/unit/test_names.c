#include <stdio.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/names.h"
#include "tests/unit/check.h"

TEST(names_keep_their_numbers_and_places)
{
    /* Enough for some 32-bit hashes to collide. */
    enum { COUNT = 300000 };
    xm_names names = {0};
    xm_names wanted = {0};
    assert_int_equal(xm_names_find(&names, ""), XM_NONE);
    assert_int_equal(xm_names_add(&names, ""), 0);
    const char *first = names.name[0];
    for (size_t i = 1; i < COUNT; i++) {
        char name[600];
        snprintf(name, sizeof name, "%*zu", i % 1000 == 1 ? 500 : 1, i);
        assert_int_equal(xm_names_add(&names, name), i);
        assert_false(xm_names_add_new(&names, name));
        name[0] = (char)(i % 2 ? name[0] : name[0] + 20);
        xm_names_add(&wanted, name);
    }
    assert_ptr_equal(names.name[0], first);
    size_t matched;
    size_t *found = xm_names_match(&wanted, &names, &matched);
    assert_int_equal(matched, COUNT / 2);
    for (size_t i = 1; i < COUNT; i++)
        assert_int_equal(found[i - 1], i % 2 ? i : XM_NONE);
    free(found);
    xm_names_free(&wanted);
    xm_names_free(&names);
}

TEST(settling_finds_the_first_repeat)
{
    xm_names names = {0};
    xm_names_add(&names, "0");
    for (size_t i = 1; i < 200; i++) {
        char name[8];
        snprintf(name, sizeof name, "%zu", i % 150);
        xm_names_append(&names, name);
        if (i == 100)
            assert_int_equal(xm_names_settle(&names), XM_NONE);
    }
    assert_int_equal(xm_names_settle(&names), 150);
    assert_int_equal(xm_names_find(&names, "149"), 149);
    xm_names_free(&names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_keep_their_numbers_and_places),
        cmocka_unit_test(settling_finds_the_first_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
