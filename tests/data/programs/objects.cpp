// Each form of new, and an exception through a failed one.
#include <cstdio>
#include <new>
#include <string>
#include <vector>

struct alignas(256) Tile { char cells[512]; };

int main(int argc, char **)
{
    auto *one = new long(1);
    auto *many = new double[1000];
    auto *tile = new Tile;
    auto *spare = new (std::nothrow) char[3000];
    std::vector<std::string> names(100, std::string(200, 'x'));
    if (argc > 1) try {
        std::printf("%p\n", static_cast<void *>(new char[1UL << 60]));
    } catch (const std::bad_alloc &) {
        std::puts("caught");
    }
    delete one;
    delete[] many;
    delete tile;
    delete[] spare;
}
