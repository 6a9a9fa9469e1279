#ifndef COLLECT_X86_RUNTIME_SIGNALS_H
#define COLLECT_X86_RUNTIME_SIGNALS_H

/* Gives signal handlers, present and future, their own streams. Until then they are left alone. */
void signals_wrap_handlers(void);

#endif
