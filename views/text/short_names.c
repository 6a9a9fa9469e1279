#include "views/text/short_names.h"

#include "base/text.h"
#include "views/draw/glyphs.h"
#include "views/text/labels.h"
#include <inttypes.h>

enum {
    NARROWEST_SHORTENED = 10,
    /* An owner of fewer members says something about them. */
    MANY_MEMBERS = 4
};

static struct label without_frills(const char *name, int width)
{
    const struct label whole = label_short_name(name, sizeof(struct label));
    /* Fortran's modules are often named after their one procedure. */
    const char *own = strstr(whole.text, "_module::");
    struct label tail =
        label_tail(own ? label_printf("%s", own + strlen("_module::")) : whole, width);
    char *arguments = strchr(tail.text, '<');
    if (arguments && arguments - tail.text >= NARROWEST_SHORTENED &&
        strlen(tail.text) > (size_t)MAX(width, 0))
        *arguments = '\0';
    return tail;
}

struct label label_squeeze(const char *name, int width, bool utf8)
{
    const struct label whole = without_frills(name, width);
    if (text_width(whole.text, utf8) <= width)
        return whole;
    struct slice rest = slice_of(whole.text);
    size_t head = 0;
    for (int taken = 0; rest.length; head = (size_t)(rest.data - whole.text)) {
        uint32_t character = text_take_character(&rest);
        taken += text_make_printable(&character, utf8);
        if (taken > width / 2)
            break;
    }
    while (rest.length && text_width(rest.data, utf8) > width - 1 - width / 2)
        text_take_character(&rest);
    return label_printf("%.*s%s%s", (int)head, whole.text,
                        width > 0 ? glyph_text(GLYPH_ELLIPSIS, utf8) : "", rest.data);
}

struct label label_fit(const char *name, int width, bool utf8)
{
    const bool fits = text_width(without_frills(name, width).text, utf8) <= width;
    return label_squeeze(fits || width >= NARROWEST_SHORTENED ? name : "", width, utf8);
}

static const char *name_of(const struct model *model, buffer_group_id group)
{
    return model_string(model, model_buffer_group(model, group)->all.name);
}

/* The length of what leads to a name's last member: "field%", "mesh->". A file:line has none. */
static size_t owner_length(const char *name)
{
    size_t length = strchr(name, ':') || strchr(name, ' ') ? 0 : strlen(name);
    while (length && !strchr("%.>", name[length - 1]))
        length--;
    return name[length] ? length : 0;
}

static uint64_t count_text(struct buffer_names *names, struct slice text)
{
    const uint32_t id = intern_add(&names->texts, text);
    map_set(&names->counts, id, map_get(&names->counts, id) + 1);
    return map_get(&names->counts, id);
}

static uint64_t count_of(const struct buffer_names *names, struct slice text)
{
    return map_get(&names->counts, intern_find(&names->texts, text));
}

void buffer_names_add(struct buffer_names *names, const struct model *model, buffer_group_id group)
{
    if (map_get(&names->ordinal_of, group))
        return;
    const char *name = name_of(model, group);
    const size_t owner = owner_length(name);
    map_set(&names->ordinal_of, group, count_text(names, slice_of(name)));
    if (owner) {
        count_text(names, (struct slice){name, owner});
        count_text(names, slice_of(name + owner));
    }
}

struct label buffer_names_label(const struct buffer_names *names, const struct model *model,
                                buffer_group_id group, int width, bool utf8)
{
    const char *name = name_of(model, group);
    const size_t owner = owner_length(name);
    const uint64_t namesakes = count_of(names, slice_of(name));
    const uint64_t ordinal = map_get(&names->ordinal_of, group);
    const struct label mark =
        namesakes > 1 && ordinal ? label_printf("#%" PRIu64, ordinal) : (struct label){""};
    width -= (int)strlen(mark.text);
    if (owner && count_of(names, slice_of(name + owner)) == namesakes &&
        (count_of(names, (struct slice){name, owner}) >= namesakes * MANY_MEMBERS ||
         text_width(name, utf8) > width))
        name += owner;
    return label_printf("%.72s%.20s", label_squeeze(name, width, utf8).text, mark.text);
}

void buffer_names_free(struct buffer_names *names)
{
    intern_free(&names->texts);
    map_free(&names->counts);
    map_free(&names->ordinal_of);
}
