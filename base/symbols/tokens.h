/* Source files in C, C++ and Fortran as tokens, without comments and preprocessor directives. */
#ifndef BASE_SYMBOLS_TOKENS_H
#define BASE_SYMBOLS_TOKENS_H

#include "base/bytes.h"
#include "base/intern.h"

/* Several ";" stand at each end of a file, and one after each Fortran statement. */
struct token {
    struct slice text;
    uint32_t line;
    uint32_t column;
    const struct token *parent; /* the bracket that it lies in, or NULL */
    const struct token *match;  /* of a bracket, a template's too: the other. Else itself. */
};

struct source_file {
    char *path;
    bool is_fortran;
    int64_t modified; /* see path_modified() */
    struct bytes text;
    struct token *tokens; /* NULL if it cannot be read */
    size_t count;
    VEC(struct slice) includes; /* those in quotes */
};

/* The files that have been asked for. A zeroed one is empty. */
struct source_files {
    struct intern paths;
    VEC(struct source_file *) files;
};

/* Reads each file once. */
const struct source_file *source_files_get(struct source_files *files, const char *path);

void source_files_free(struct source_files *files);

/* The token of a line that ends at `column` or after it, else its last; NULL if it has none. */
const struct token *token_at(const struct source_file *file, uint32_t line, uint32_t column);

/* Whether the token is one of these texts. */
#define token_is(token, ...) slice_is_any((token)->text, WORDS(__VA_ARGS__))

bool token_is_caseless(const struct token *token, const char *word);

/* Whether it is an identifier or a keyword. */
bool token_is_word(const struct token *token);

/* The next and the previous token at the same depth. Each takes a pair of brackets as one. */
static inline const struct token *token_after(const struct token *token)
{
    return MAX(token, token->match) + 1;
}

static inline const struct token *token_before(const struct token *token)
{
    return MIN(token, token->match) - 1;
}

/* The first and last token of an argument, counted from 0. False if there are fewer. */
bool token_argument(const struct token *open, unsigned index, const struct token **first,
                    const struct token **last);

#endif
