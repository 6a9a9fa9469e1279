#include "tui/explorer/prompt.h"
#include "base/text.h"
#include "base/vec.h"

enum {
    LONGEST_TEXT = 4000
};

void prompt_open(struct prompt *prompt, enum action purpose, struct slice text)
{
    prompt->purpose = purpose;
    bytes_assign(&prompt->text, text);
    prompt->tail.length = 0;
}

void prompt_move(struct prompt *prompt, size_t place)
{
    struct bytes *text = &prompt->text;
    bytes_append(text, bytes_slice(&prompt->tail));
    place = MIN(place, text->length);
    bytes_assign(&prompt->tail, slice_after(bytes_slice(text), place));
    text->length = place;
}

void prompt_free(struct prompt *prompt)
{
    bytes_free(&prompt->text);
    bytes_free(&prompt->tail);
    bytes_free(&prompt->last_command);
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

/* The keys that only a command has, which may be long. */
static void edit_command(struct prompt *prompt, key_press key)
{
    struct bytes before = prompt->text;
    struct slice after = bytes_slice(&prompt->tail);
    erase_character(&before);
    if (after.length)
        text_take_character(&after);
    if (key == PRESS_UP)
        prompt_open(prompt, prompt->purpose, bytes_slice(&prompt->last_command));
    else if (key == PRESS_LEFT)
        prompt_move(prompt, before.length);
    else if (key == PRESS_RIGHT)
        prompt_move(prompt, prompt->text.length + prompt->tail.length - after.length);
    else if (key == PRESS_HOME || key == PRESS_CONTROL('a'))
        prompt_move(prompt, 0);
    else if (key == PRESS_END || key == PRESS_CONTROL('e') || key == PRESS_ENTER)
        prompt_move(prompt, SIZE_MAX);
    else if (key == PRESS_DELETE && prompt->tail.length)
        memmove(prompt->tail.data, after.data, prompt->tail.length = after.length);
    if (key == PRESS_ENTER && prompt->text.length)
        bytes_assign(&prompt->last_command, bytes_slice(&prompt->text));
}

enum prompt_outcome prompt_press(struct prompt *prompt, key_press key)
{
    struct bytes *text = &prompt->text;
    if (prompt->purpose == ACTION_COMMAND)
        edit_command(prompt, key);
    if (key == PRESS_ENTER || key == PRESS_ESCAPE || key == PRESS_CONTROL('g') ||
        (key == PRESS_BACKSPACE && text->length + prompt->tail.length == 0)) {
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
