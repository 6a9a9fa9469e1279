#include "base/symbols/holder.h"

#include "base/vec.h"

#define OPERATORS "&*[.>%"
#define JOINTS ".>%"

void holder_add_steps(struct holder *holder, const char *steps)
{
    char *text = holder->steps.text;
    size_t length = strlen(text);
    for (; *steps && length < sizeof holder->steps.text - 1; steps++) {
        const char before = length ? text[length - 1] : (char)0;
        if (before == '&' && *steps == '*')
            length--;
        else if (before == '&' && *steps == '>')
            text[length - 1] = '.';
        else if (before == '*' && *steps == '.')
            text[length - 1] = '>';
        else
            text[length++] = *steps;
    }
    text[length] = '\0';
}

void holder_add_member(struct holder *holder, char joint, struct slice member)
{
    holder_add_steps(holder, label_printf("%c%.*s", joint, SLICE_ARGS(member)).text);
}

void holder_drop_this(struct holder *holder)
{
    const struct label steps = holder->steps;
    holder->root = label_printf("%s", "");
    holder->steps = label_printf("&");
    holder_add_steps(holder, steps.text);
}

bool holder_is_indirect(const struct holder *holder)
{
    return slice_starts_with_any(slice_of(holder->steps.text), WORDS("*", ">", "["));
}

struct slice holder_last_name(const struct holder *holder)
{
    struct slice name = slice_of(holder->root.text);
    for (const char *at = holder->steps.text; (at = strpbrk(at, JOINTS)); at++)
        name = (struct slice){at + 1, strcspn(at + 1, OPERATORS)};
    return name;
}

struct label holder_name(const struct holder *holder)
{
    struct label name = holder->root;
    size_t last = 0; /* where the last name starts, and the one before it */
    size_t before_last = 0;
    size_t after_subscript = 0;
    for (const char *at = holder->steps.text; (at = strpbrk(at, JOINTS)); at++) {
        const char *joint = !name.text[0] ? "" : *at == '>' ? "->" : *at == '.' ? "." : "%";
        before_last = last;
        last = strlen(name.text) + strlen(joint);
        if (at > holder->steps.text && at[-1] == '[')
            after_subscript = last;
        name = label_printf("%s%s%.*s", name.text, joint, (int)strcspn(at + 1, OPERATORS), at + 1);
    }
    if (MAX(strlen(name.text), strlen(holder->steps.text)) == sizeof name.text - 1)
        return label_printf("%s", "");
    return label_printf("%s", name.text + MIN(after_subscript, before_last));
}
