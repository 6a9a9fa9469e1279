#include "tui/explorer/prompt.h"

enum {
    LONGEST_TEXT = 400
};

void prompt_open(struct prompt *prompt, enum action purpose, struct slice text)
{
    prompt->purpose = purpose;
    bytes_assign(&prompt->text, text);
}

static void erase_character(struct bytes *text)
{
    while (text->length && (text->data[--text->length] & 0xc0) == 0x80)
        continue;
}

static void erase_word(struct bytes *text)
{
    while (text->length && text->data[text->length - 1] == ' ')
        text->length--;
    while (text->length && text->data[text->length - 1] != ' ')
        text->length--;
}

enum prompt_outcome prompt_press(struct prompt *prompt, key_press key)
{
    struct bytes *text = &prompt->text;
    if (key == PRESS_ENTER || key == PRESS_ESCAPE || key == PRESS_CONTROL('g') ||
        (key == PRESS_BACKSPACE && text->length == 0)) {
        prompt->purpose = ACTION_NONE;
        return key == PRESS_ENTER ? PROMPT_ACCEPTED : PROMPT_CANCELLED;
    }
    if (key == PRESS_BACKSPACE)
        erase_character(text);
    else if (key == PRESS_CONTROL('w'))
        erase_word(text);
    else if (key == PRESS_CONTROL('u'))
        text->length = 0;
    else if (key >= ' ' && key <= UINT8_MAX && text->length < LONGEST_TEXT)
        bytes_append_byte(text, (char)key);
    return PROMPT_TYPING;
}
