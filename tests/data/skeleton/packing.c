/* Packs and unpacks text with zlib: packing KILOBYTES */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

int main(int argc, char **argv)
{
    static const char *const words[] = {"loop ", "address ", "of ", "the ", "cache\n", "miss, "};
    const uLong size = 1024 * (uLong)(argc > 1 ? atoi(argv[1]) : 1);
    char *text = malloc(size + 16);
    unsigned random = 1;
    for (char *end = text; end < text + size; end = stpcpy(end, words[(random >> 16) % 6]))
        random = random * 1103515245 + 12345;

    uLong packed_size = compressBound(size);
    uLong unpacked_size = size;
    Bytef *packed = malloc(packed_size);
    Bytef *unpacked = malloc(size);
    if (compress(packed, &packed_size, (const Bytef *)text, size) != Z_OK ||
        uncompress(unpacked, &unpacked_size, packed, packed_size) != Z_OK)
        return 1;
    printf("%lu %lx\n", packed_size, crc32(0, unpacked, (uInt)unpacked_size));
    return memcmp(text, unpacked, size) != 0;
}
