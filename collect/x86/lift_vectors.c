/* An instruction's floating-point operations, and the width of its vectors. */
#include "base/slice.h"
#include "collect/x86/lift.h"

enum {
    SMALLEST_VECTOR_BITS = 128
};

/* For each lane, by a name without its "v". Comparisons, conversions and logic do not count. */
static uint8_t operations_of(struct slice name)
{
    if (slice_starts_with_any(name, WORDS("fmadd", "fmsub", "fnmadd", "fnmsub")))
        return 2;
    return slice_starts_with_any(name, WORDS("add", "sub", "mul", "div", "sqrt", "rsqrt", "rcp",
                                             "min", "max", "hadd", "hsub"));
}

void lift_vectors(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    for (size_t at = 0; at < decoded->zydis.operand_count_visible; at++) {
        if (operands[at].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operands[at].size >= SMALLEST_VECTOR_BITS) {
            instruction->vector_bits = operands[at].size;
            instruction->lane_width = (uint8_t)MIN(operands[at].element_size / 8, WORD);
        }
    }
    struct slice name = slice_of(ZydisMnemonicGetString(decoded->zydis.mnemonic));
    if (decoded->zydis.meta.category == ZYDIS_CATEGORY_X87_ALU && slice_take_prefix(&name, "f"))
        instruction->flops = operations_of(name);
    const bool is_packed = slice_ends_with(name, "ps") || slice_ends_with(name, "pd");
    slice_take_prefix(&name, "v");
    if (!(is_packed || slice_ends_with(name, "ss") || slice_ends_with(name, "sd")) ||
        !operations_of(name))
        return;
    instruction->lane_width = slice_ends_with(name, "d") ? sizeof(double) : sizeof(float);
    instruction->vector_bits = is_packed ? operands[0].size : 0;
    instruction->flops =
        (uint8_t)(operations_of(name) *
                  (is_packed ? operands[0].size / 8 / instruction->lane_width : 1));
}
