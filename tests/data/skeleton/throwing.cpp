// Exceptions through destructors, library code and virtual calls.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

static int destroyed;

struct Guard {
    ~Guard() { destroyed++; }
};

struct Shape {
    virtual ~Shape() = default;
    virtual int area(int scale) const = 0;
};

struct Square : Shape {
    int area(int scale) const override
    {
        Guard guard;
        if (scale % 3 == 0)
            throw std::invalid_argument("scale " + std::to_string(scale));
        if (scale % 5 == 0)
            throw scale;
        return scale * scale;
    }
};

__attribute__((noinline)) static int measure(const Shape &shape, int scale)
{
    Guard guard;
    std::vector<int> sides(4, scale);
    try {
        return shape.area(sides.at(scale % 7 == 0 ? 9 : 1));
    } catch (int) {
        destroyed += 100;
        throw;
    }
}

int main()
{
    std::unique_ptr<Shape> shape = std::make_unique<Square>();
    std::map<std::string, int> outcomes;
    for (int scale = 1; scale < 11; scale++) {
        try {
            outcomes["area"] += measure(*shape, scale);
        } catch (const std::invalid_argument &failure) {
            outcomes[failure.what()]++;
        } catch (const std::exception &) {
            outcomes["range"]++;
        } catch (...) {
            outcomes["other"]++;
        }
    }
    for (const auto &outcome : outcomes)
        std::printf("%s %d\n", outcome.first.c_str(), outcome.second);
    std::printf("%d\n", destroyed);
}
