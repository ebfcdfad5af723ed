// Prints the block motion of Motion-JPEG on standard input, as `macroblock motion - -o - --format csv`
// does. Unlike vectors.c, it decodes into frames of its own, and searches one pair at a time.
//
//     c++ -std=c++17 vectors.cpp $(pkg-config --cflags --libs macroblock) -o vectors
//     ./vectors [DEVICE] < camera.mjpeg

#include <macroblock.h>

#include <cstdlib>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

mb_status check(mb_status status) {
    if (status < 0) throw std::runtime_error(mb_last_error());
    return status;
}

// Calls `make`, whose last argument receives a handle, and owns that.
template <class T, class Make, class... Arguments>
auto own(void (*free)(T *), Make make, Arguments... arguments) {
    T *handle;
    check(make(arguments..., &handle));
    return std::unique_ptr<T, void (*)(T *)>(handle, free);
}

ptrdiff_t read_from(void *user, uint8_t *buffer, size_t size) noexcept {
    auto &input = *static_cast<std::istream *>(user);
    input.read(reinterpret_cast<char *>(buffer), static_cast<std::streamsize>(size));
    return input.bad() ? -1 : input.gcount();
}

// Luma whose rows start at multiples of 64 bytes.
class Frame {
  public:
    void decode(const mb_engine *engine, const mb_jpeg &jpeg) {
        mb_decode_options options;
        mb_decode_options_init(&options, sizeof options);
        options.output = MB_OUTPUT_GRAY;
        check(mb_jpeg_read_header(&jpeg, &options, &header_));
        samples_.resize(stride() * header_.height);
        const mb_buffer output{samples_.data(), samples_.size(), stride()};
        if (check(mb_engine_decode_jpeg(engine, &jpeg, &options, &output, 1)) == MB_DAMAGED) {
            std::cerr << "vectors: " << mb_last_error() << '\n';
        }
    }

    mb_plane plane() const {
        return {samples_.data(), samples_.size(), stride(), header_.width, header_.height, 8, MB_COLOR_GRAY};
    }

  private:
    size_t stride() const { return (size_t{header_.width} + 63) / 64 * 64; }

    mb_jpeg_header header_{};
    std::vector<uint8_t> samples_;
};

template <class T>
std::vector<T> read_array(const mb_field *field, const mb_field_info &grid, mb_field_array array) {
    std::vector<T> values(size_t{grid.columns} * grid.rows);
    const mb_buffer output{values.data(), values.size() * sizeof(T), 0};
    check(mb_field_read(field, array, &output));
    return values;
}

void print(const mb_field *field, uint64_t number) {
    mb_field_info grid;
    check(mb_field_get_info(field, &grid));
    const auto vectors = read_array<mb_vector>(field, grid, MB_FIELD_ARRAY_QUARTER_PIXELS);
    const auto costs = read_array<uint32_t>(field, grid, MB_FIELD_ARRAY_COST);
    const int width = static_cast<int>(grid.block_width), height = static_cast<int>(grid.block_height);
    for (size_t i = 0; i < vectors.size(); i++) {
        const int x = static_cast<int>(i % grid.columns) * width + width / 2;
        const int y = static_cast<int>(i / grid.columns) * height + height / 2;
        const mb_vector v = vectors[i];
        std::cout << number << ",-1," << width << ',' << height << ',' << x + v.x / 4 << ',' << y + v.y / 4 << ','
                  << x << ',' << y << ",0x0," << v.x << ',' << v.y << ",4," << costs[i] << '\n';
    }
}

void follow(std::istream &input, const char *device) {
    mb_engine_options options;
    mb_engine_options_init(&options, sizeof options);
    options.device_name = device;
    const auto engine = own(mb_engine_free, mb_engine_new, &options);
    const auto reader = own(mb_mjpeg_reader_free, mb_mjpeg_reader_new, read_from, &input, nullptr);
    const auto field = own(mb_field_free, mb_field_new);

    std::cout << "framenum,source,blockw,blockh,srcx,srcy,dstx,dsty,flags,motion_x,motion_y,motion_scale,cost\n";
    Frame latest, earlier;
    mb_jpeg jpeg;
    for (uint64_t number = 1; check(mb_mjpeg_reader_next(reader.get(), &jpeg)) == MB_OK; number++) {
        std::swap(latest, earlier);
        latest.decode(engine.get(), jpeg);
        if (number == 1) continue;
        const mb_plane current = latest.plane(), reference = earlier.plane();
        check(mb_engine_estimate_motion(engine.get(), &current, &reference, nullptr, nullptr, 0, field.get()));
        print(field.get(), number);
    }
}

}  // namespace

int main(int argc, char **argv) {
    std::ios::sync_with_stdio(false);
    try {
        follow(std::cin, argc > 1 ? argv[1] : nullptr);
    } catch (const std::exception &error) {
        std::cerr << "vectors: " << error.what() << '\n';
        return EXIT_FAILURE;
    }
    return std::cout.flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
