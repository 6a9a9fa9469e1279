/* Where a value goes in a function of C or C++, and how it then reaches the function's caller. */
#ifndef BASE_SYMBOLS_C_ROUTES_H
#define BASE_SYMBOLS_C_ROUTES_H

#include "base/symbols/naming.h"

/*
 * Finds what receives the value of an expression. Returns the path's variable, a member's name in a
 * list of initialisers, or the word `return`; NULL if the value goes elsewhere.
 */
const struct token *c_find_receiver(const struct token *first, const struct token *last,
                                    struct holder *holder);

/* The same for what an assignment or a declaration has on the left of its `sign`. */
const struct token *c_read_target(const struct token *sign, struct holder *holder);

/* Sets the route of a holder, given the token that one of those has returned for it. */
void c_find_route(const struct naming_question *question, const struct token *root,
                  struct holder *holder);

#endif
