#include "model/stats/dendrogram.h"
#include "tests/unit/check.h"

/* The heights are those of R's hclust(dist(x), "average"). */
TEST(merges_equal_hclust)
{
    const double values[] = {0, 0, 10, 0, 1, 0, 13, 4, 4, NAN};
    xm_dendrogram tree = xm_cluster_rows(values, 5, 2);
    const double height[] = {1, 4.949747468, 5, 11.077297431};
    const size_t order[] = {0, 2, 4, 1, 3};
    for (size_t i = 0; i < 4; i++)
        assert_close(tree.merge[i].height, height[i], 1e-8);
    assert_memory_equal(tree.order, order, sizeof order);
    xm_dendrogram_free(&tree);
}

TEST(rows_that_share_no_column_join_last)
{
    const double values[] = {1, NAN, NAN, 1, 2, NAN, 9, NAN};
    xm_dendrogram tree = xm_cluster_rows(values, 4, 2);
    assert_int_equal(tree.merge[2].second, 1);
    xm_dendrogram_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(merges_equal_hclust),
                                       cmocka_unit_test(rows_that_share_no_column_join_last)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
