// Ways to allocate in C++. Each block has a size of its own, by which a test knows it.
#include <memory>
#include <vector>

void *volatile kept;

template <typename T> struct Vector {
    Vector(int start, int size) : start(start), coefs(size) {}
    int start;
    std::vector<T> coefs;
};

class Matrix {
public:
    explicit Matrix(int size);
    void reserve_space(int size);
    std::vector<char> rows, columns;
    char *values;
    static std::vector<char> shared;
};

std::vector<char> Matrix::shared;

Matrix::Matrix(int size) : values(new char[size])
{
    shared.resize(size + 1);
}

__attribute__((noinline)) void Matrix::reserve_space(int size)
{
    rows.resize(size);
    this->columns.reserve(size + 1);
}

static void assemble(int size, Matrix &matrix)
{
    matrix.reserve_space(size);
}

__attribute__((noinline)) static void keep(void *block)
{
    kept = block;
}

int main(int count, char **)
{
    typedef Vector<char> VectorType;
    VectorType p(0, 20000 + count);
    Vector<char> r(1, 20002), z(2, 20003);
    Matrix stiffness(20004);
    assemble(20006, stiffness);
    auto owned = std::make_unique<VectorType>(3, 20008);
    std::unique_ptr<char[]> scratch(new char[20009]);
    std::vector<char> plain(20010);
    keep(std::vector<char>(20011).data());

    void *all[] = {&p, &r, &z, &stiffness, owned.get(), scratch.get(), &plain};
    for (void *each : all)
        keep(each);
}
