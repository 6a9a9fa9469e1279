/* Recognises an OTF2 archive by its anchor file, which needs no library. */
#include <dirent.h>

#include "base/file.h"
#include "import/formats/otf2/archive.h"

static enum confidence probe(struct slice head)
{
    /* The second byte gives the byte order. */
    const bool is_anchor =
        head.length > 2 && head.data[0] == '\3' && slice_starts_with(slice_after(head, 2), "OTF2");
    return is_anchor ? CERTAIN : NO_MATCH;
}

static int has_anchor_name(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && slice_ends_with(slice_of(entry->d_name), ".otf2");
}

/* The first anchor in a folder, which the caller frees, or NULL; and how many there are. */
static char *first_anchor_in(const char *folder, int *count)
{
    struct dirent **entries = NULL;
    *count = scandir(folder, &entries, has_anchor_name, alphasort);
    char *first = *count > 0 ? path_join(folder, entries[0]->d_name) : NULL;
    for (int at = 0; at < *count; at++)
        free(entries[at]);
    free(entries);
    return first;
}

static char *find_in_folder(const char *folder)
{
    int count;
    return first_anchor_in(folder, &count);
}

#ifdef CAN_READ_OTF2

/* Warns which archive was chosen, if the folder has several. */
static void mention_other_archives(const struct reading *reading)
{
    char *folder = path_parent(reading->path);
    int count;
    char *first = first_anchor_in(folder, &count);
    if (count > 1 && strcmp(path_base(first), path_base(reading->path)) == 0)
        sink_warn(reading->sink, "%s holds %d OTF2 archives; this is only %s", folder, count,
                  path_base(first));
    free(first);
    free(folder);
}

static bool read_trace(const struct reading *reading)
{
    if (probe(reading->input->unread) == NO_MATCH)
        return error_set(reading->input->error, "%s: byte 0: this is no OTF2 anchor file",
                         reading->input->name);
    if (!otf_read_archive(reading))
        return false;
    mention_other_archives(reading);
    return true;
}

#else

static bool read_trace(const struct reading *reading)
{
    return error_set(reading->input->error,
                     "%s is an OTF2 archive, but this catscope was built without libotf2 3.0 or "
                     "later; install libotf2-trace-dev (Fedora: otf2-devel) and build it again",
                     reading->input->name);
}

#endif

const struct format otf2_format = {
    .name = "otf2",
    .description = "OTF2 archives: Score-P, EZTrace",
    .probe = probe,
    .read = read_trace,
    .find_in_folder = find_in_folder,
    .is_divisible = true,
};
