/* Short names for GPU kernels, whose own run to kilobytes of template arguments. */
#ifndef BASE_SYMBOLS_KERNEL_NAMES_H
#define BASE_SYMBOLS_KERNEL_NAMES_H

#include "base/bytes.h"

/*
 * Replaces the content of `out` by what tells a kernel from the others of its template:
 *     advec_cell#3 in par_ranged2d_kernel      the third lambda of advec_cell()
 *     MulFunctor<float> in elementwise_kernel<128,2>
 *     bn_fw_tr<float,512,true>
 * Fails for a name that is no template's, and for one that is short already.
 */
bool kernel_short_name(struct slice name, struct bytes *out);

#endif
