/*
 * As much of the syntax of C and C++ as can be told from tokens, with no types and no macros. What
 * is not recognised gives NULL or false.
 */
#ifndef BASE_SYMBOLS_C_SYNTAX_H
#define BASE_SYMBOLS_C_SYNTAX_H

#include "base/symbols/holder.h"
#include "base/symbols/tokens.h"

struct c_function {
    const struct token *name; /* of a lambda: its "]" */
    const struct token *parameters;
    const struct token *body; /* NULL in a constructor's list of initialisers */
};

/* An identifier that is no keyword of statements or expressions. */
bool c_is_name(const struct token *token);

/* The start of a name with its qualifiers: `std` in std::vector<int>::size_type. */
const struct token *c_qualified_start(const struct token *name);

/* The name that stands before a bracket, or before the template arguments there. */
const struct token *c_name_before(const struct token *open);

/* The first and the last token of the statement, without its ";". */
const struct token *c_statement_start(const struct token *at);
const struct token *c_statement_end(const struct token *at);

/* Whether the name is declared here. */
bool c_is_declared(const struct token *name);

/* Whether the declaration of that name has one of these words before it. */
bool c_declaration_has(const struct token *name, const char *const *words);

/* Of a name in a constructor's list of initialisers: the ")" of the parameters. */
const struct token *c_initialised_by(const struct token *name);

bool c_function_around(const struct token *at, struct c_function *function);

/* The name of the function's class. */
const struct token *c_class_of(const struct c_function *function);

/* Whether the class has such a member, as the file or one that it includes defines it. */
bool c_has_member(struct source_files *files, const struct source_file *file,
                  const struct token *class_name, struct slice member);

/* The start of a path such as (*a)->b[i].c, without any "*" before it. */
const struct token *c_path_start(const struct token *last);

/* Reads such a path, with casts and the operators * and &. Returns its variable. */
const struct token *c_read_path(const struct token *first, const struct token *last,
                                struct holder *holder);

#endif
