#include "views/cycles/cluster.h"

#include "base/alloc.h"

/* Lists the leaves under a node, and numbers each subtree below the cut as a cluster. */
static void walk(struct clustering *clustering, size_t node, size_t cluster, size_t *leaves,
                 size_t *clusters)
{
    const size_t count = clustering->shares.rows;
    if (!cluster && node < 2 * count - clustering->cluster_count)
        cluster = ++*clusters;
    if (node < count) {
        clustering->leaves[(*leaves)++] = node;
        clustering->cluster_of[node] = cluster;
        return;
    }
    walk(clustering, clustering->merges[node - count].left, cluster, leaves, clusters);
    walk(clustering, clustering->merges[node - count].right, cluster, leaves, clusters);
}

void cluster_cut(struct clustering *clustering, size_t count)
{
    size_t leaves = 0;
    size_t clusters = 0;
    clustering->cluster_count = MIN(MAX(count, 1), clustering->shares.rows);
    walk(clustering, 2 * clustering->shares.rows - 2, 0, &leaves, &clusters);
}

static size_t clusters_at_widest_gap(const struct clustering *clustering)
{
    const size_t count = clustering->shares.rows;
    size_t clusters = clustering->merges[0].distance > 0 ? count : 1;
    double widest = 0;
    for (size_t done = 1; done + 1 < count; done++) {
        const double gap =
            clustering->merges[done].distance - clustering->merges[done - 1].distance;
        if (gap > widest) {
            widest = gap;
            clusters = count - done;
        }
    }
    return clusters;
}

struct clustering cluster_compute(const struct runs *runs)
{
    const size_t count = runs->list.count;
    struct clustering clustering = {
        .runs = runs,
        .shares = reals_create(count, runs->scheme.count),
        .leaves = NEW_ARRAY(size_t, count),
        .cluster_of = NEW_ARRAY(size_t, count),
        .typical = runs_typical(runs),
    };
    for (size_t run = 0; run < count; run++) {
        bytes_append(&clustering.warnings, bytes_slice(&runs->list.items[run].warnings));
        for (size_t part = 0; part < runs->scheme.count; part++)
            *reals_at(&clustering.shares, run, part) =
                cycle_stack_share(&runs->list.items[run].stack, part);
    }
    clustering.components = principal_components_of(&clustering.shares);
    clustering.merges = average_linkage(&clustering.shares);
    cluster_cut(&clustering, clusters_at_widest_gap(&clustering));
    return clustering;
}

void cluster_free(struct clustering *clustering)
{
    free(clustering->shares.values);
    principal_components_free(&clustering->components);
    free(clustering->merges);
    free(clustering->leaves);
    free(clustering->cluster_of);
    cycle_stack_free(&clustering->typical);
    bytes_free(&clustering->warnings);
}

size_t cluster_nearest(const struct clustering *clustering, size_t run)
{
    const struct reals *shares = &clustering->shares;
    size_t nearest = run == 0;
    for (size_t other = 0; other < shares->rows; other++)
        if (other != run &&
            reals_distance(shares, run, other) < reals_distance(shares, run, nearest))
            nearest = other;
    return nearest;
}
