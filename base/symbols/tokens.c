#include "base/symbols/tokens.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"

enum {
    LARGEST_FILE = 8 << 20,
    PADDING = 4,
    LONGEST_TEMPLATE = 64, /* tokens between its angle brackets */
    CONTINUATION_COLUMN = 6
};

struct lexer {
    struct source_file *file;
    bool is_fixed_form;
    bool in_comment;
    bool in_directive;
    bool continues; /* the Fortran line before ended in "&" */
    uint32_t line;
    const char *line_start;
    const struct token *open;
    VEC(const struct token *) open_at_if; /* each branch of an #if starts in the same bracket */
};

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || (letter & 0x80);
}

bool token_is_word(const struct token *token)
{
    return is_word_letter(token->text.data[0]) && !isdigit((unsigned char)token->text.data[0]);
}

bool token_is_caseless(const struct token *token, const char *word)
{
    return token->text.length == strlen(word) &&
           slice_starts_with_any_caseless(token->text, WORDS(word));
}

static void pair_up(struct lexer *lexer, const struct token *open, struct token *close)
{
    close->match = open;
    lexer->file->tokens[open - lexer->file->tokens].match = close;
}

static void close_template(struct lexer *lexer, struct token *close)
{
    for (const struct token *at = close - 1; close - at < LONGEST_TEMPLATE; at = token_before(at)) {
        if (token_is(at, ";", "{", "}", "(", "[", "&&", "||", "?"))
            return;
        if (token_is(at, "<") && token_is_word(at - 1)) {
            pair_up(lexer, at, close);
            return;
        }
    }
}

static void add_token(struct lexer *lexer, struct slice text, size_t column)
{
    struct token *token = &lexer->file->tokens[lexer->file->count++];
    *token = (struct token){text, lexer->line, (uint32_t)column, lexer->open, token};
    if (text.length > 1)
        return;
    if (token_is(token, "(", "[", "{")) {
        lexer->open = token;
    } else if (token_is(token, ")", "]", "}") && lexer->open) {
        pair_up(lexer, lexer->open, token);
        lexer->open = token->parent = lexer->open->parent;
    } else if (token_is(token, ">") && !lexer->file->is_fortran) {
        close_template(lexer, token);
    }
}

static void end_statement(struct lexer *lexer)
{
    lexer->open = NULL;
    add_token(lexer, slice_of(";"), 0);
}

static size_t token_length(const struct lexer *lexer, struct slice rest)
{
    const char first = rest.data[0];
    size_t length = 1;
    if (is_word_letter(first)) {
        /* C++ writes 1'000. */
        const bool is_number = isdigit((unsigned char)first);
        while (length < rest.length &&
               (is_word_letter(rest.data[length]) || (is_number && rest.data[length] == '\'')))
            length++;
    } else if (first == '"' || first == '\'') {
        while (length < rest.length && rest.data[length] != first)
            length += rest.data[length] == '\\' && !lexer->file->is_fortran ? 2 : 1;
        length++;
    } else if (slice_starts_with_any(rest, WORDS("->", "::", "&&", "||", "<<", "=>")) ||
               (rest.length > 1 && rest.data[1] == '=' && strchr("=!<>+-*/%&|^", first))) {
        length = 2;
    }
    return MIN(length, rest.length);
}

static void take_directive(struct lexer *lexer, struct slice rest)
{
    slice_take_blanks(&rest);
    if (slice_starts_with(rest, "if"))
        vec_push(&lexer->open_at_if, lexer->open);
    else if (slice_starts_with(rest, "el") && lexer->open_at_if.count)
        lexer->open = *vec_last(&lexer->open_at_if);
    else if (slice_starts_with(rest, "endif") && lexer->open_at_if.count)
        lexer->open_at_if.count--;
    else if (slice_starts_with(rest, "include") && slice_take_past(&rest, "\""))
        vec_push(&lexer->file->includes, slice_take_until(&rest, '"'));
}

/* Ends the statement before, unless this line continues it. Returns the line's code. */
static struct slice begin_fortran_line(struct lexer *lexer, struct slice line)
{
    struct slice code = slice_trim(line);
    if (!code.length || code.data[0] == '!' || (lexer->is_fixed_form && strchr("cC*", *line.data)))
        return slice_of("");
    if (lexer->is_fixed_form && code.data == line.data + CONTINUATION_COLUMN - 1 &&
        *code.data != '0')
        return slice_after(code, 1);
    if (!lexer->continues)
        end_statement(lexer);
    slice_take_prefix(&code, "&");
    return code;
}

static void take_code(struct lexer *lexer, struct slice rest)
{
    const bool is_fortran = lexer->file->is_fortran;
    for (;;) {
        if (lexer->in_comment && !slice_take_past(&rest, "*/"))
            return;
        rest = slice_trim(rest);
        lexer->in_comment = !is_fortran && slice_take_prefix(&rest, "/*");
        if (lexer->in_comment)
            continue;
        if (!rest.length || slice_starts_with(rest, is_fortran ? "!" : "//"))
            return;
        const struct slice text = {rest.data, token_length(lexer, rest)};
        lexer->continues = is_fortran && slice_is(text, "&");
        if (!lexer->continues && !lexer->in_directive)
            add_token(lexer, text, (size_t)(text.data - lexer->line_start) + 1);
        rest = slice_after(rest, text.length);
    }
}

static void take_line(struct lexer *lexer, struct slice line)
{
    struct slice code = slice_trim(line);
    lexer->line++;
    lexer->line_start = line.data;
    if (!lexer->in_comment && !lexer->in_directive && slice_take_prefix(&code, "#")) {
        lexer->in_directive = true;
        take_directive(lexer, code);
    }
    if (!lexer->file->is_fortran)
        take_code(lexer, line);
    else if (!lexer->in_directive)
        take_code(lexer, begin_fortran_line(lexer, line));
    lexer->in_directive &= slice_ends_with(code, "\\");
}

/* The path may come from a trace, and opening a pipe or a device could hang. */
static void read_tokens(struct source_file *file)
{
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !file_read_whole(file->path, LARGEST_FILE, &file->text))
        return;
    const struct slice ending = slice_after_last(slice_of(file->path), '.');
    struct lexer lexer = {.file = file,
                          .is_fixed_form = slice_is_any(
                              ending, WORDS("f", "F", "for", "FOR", "f77", "F77", "ftn", "FTN"))};
    file->is_fortran = lexer.is_fixed_form ||
                       slice_starts_with_any_caseless(ending, WORDS("f9", "f0", "f1", "fpp"));
    file->modified = path_modified(file->path);
    /* Tokens point at each other, so they cannot move. Most of this room is never touched. */
    file->tokens = NEW_ARRAY(struct token, file->text.length + 1 + PADDING + PADDING);
    for (int count = 0; count < PADDING; count++)
        end_statement(&lexer);
    for (struct slice rest = bytes_slice(&file->text); rest.length;)
        take_line(&lexer, slice_take_until(&rest, '\n'));
    lexer.line = UINT32_MAX;
    for (int count = 0; count < PADDING; count++)
        end_statement(&lexer);
    vec_free(&lexer.open_at_if);
}

const struct source_file *source_files_get(struct source_files *files, const char *path)
{
    const uint32_t id = intern_add(&files->paths, slice_of(path));
    if (id > files->files.count) {
        struct source_file *file = NEW(struct source_file);
        file->path = alloc_string(path);
        read_tokens(file);
        vec_push(&files->files, file);
    }
    return files->files.items[id - 1];
}

void source_files_free(struct source_files *files)
{
    vec_each (struct source_file *, file, &files->files) {
        free((*file)->path);
        bytes_free(&(*file)->text);
        free((*file)->tokens);
        vec_free(&(*file)->includes);
        free(*file);
    }
    vec_free(&files->files);
    intern_free(&files->paths);
}

const struct token *token_at(const struct source_file *file, uint32_t line, uint32_t column)
{
    if (!file->tokens || line == 0 || line == UINT32_MAX)
        return NULL;
    size_t index = 0;
    BISECT(index, 0, file->count, file->tokens[index].line < line);
    const struct token *token = &file->tokens[index];
    if (token->line != line)
        return NULL;
    while (token[1].line == line &&
           (!token->column || token->column + token->text.length <= column))
        token++;
    return token;
}

bool token_argument(const struct token *open, unsigned index, const struct token **first,
                    const struct token **last)
{
    *first = open + 1;
    for (const struct token *at = open + 1; at <= open->match; at = token_after(at)) {
        if (at < open->match && !token_is(at, ","))
            continue;
        *last = at - 1;
        if (index-- == 0)
            return *first <= *last;
        *first = at + 1;
    }
    return false;
}
