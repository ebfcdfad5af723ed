// Times nvJPEG from host bytes to RGB on the device, as `cargo bench -- jpeg/1080p/resident`
// times us. `benches/compare` builds and runs it, or by hand:
//
//   nvcc -O2 nvjpeg.cpp -lnvjpeg -o nvjpeg && ./nvjpeg clip.mjpeg
//
// The clip is frames of one size from cjpeg, one after another.

#include <cuda_runtime.h>
#include <nvjpeg.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>
#include <thread>
#include <vector>

using Clock = std::chrono::steady_clock;
using Frames = std::vector<std::string>;

constexpr std::chrono::milliseconds DURATION{1000};

#define CHECK(call)                                                   \
    do {                                                              \
        if (int status = (call)) {                                    \
            std::fprintf(stderr, "%s gave %d\n", #call, status);      \
            std::exit(1);                                             \
        }                                                             \
    } while (false)

// cjpeg writes no thumbnail, so a frame ends at the first end-of-image marker.
Frames read_frames(const char *path)
{
    std::ifstream file(path, std::ios::binary);
    std::string clip(std::istreambuf_iterator<char>(file), {});
    Frames frames;
    for (size_t start = 0, end; (end = clip.find("\xFF\xD9", start)) != clip.npos; start = end + 2)
        frames.push_back(clip.substr(start, end + 2 - start));
    return frames;
}

// One host thread's decoder, with a batch of frames and room for their pixels.
class Decoder {
public:
    Decoder(nvjpegHandle_t handle, const Frames &frames, int batch) : frames(frames), handle(handle)
    {
        CHECK(nvjpegJpegStateCreate(handle, &state));
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        CHECK(nvjpegDecodeBatchedInitialize(handle, state, batch, 1, NVJPEG_OUTPUT_RGBI));
        int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
        nvjpegChromaSubsampling_t sampling;
        CHECK(nvjpegGetImageInfo(handle, bytes(0), frames[0].size(), &components, &sampling,
                                 widths, heights));
        size_t pitch = 3 * widths[0], size = pitch * heights[0];
        CHECK(cudaMalloc(&pixels, size * batch));
        for (int index = 0; index < batch; index++)
            outputs.push_back({{static_cast<unsigned char *>(pixels) + size * index}, {pitch}});
    }

    ~Decoder()
    {
        nvjpegJpegStateDestroy(state);
        cudaStreamDestroy(stream);
        cudaFree(pixels);
    }

    // Decodes the next batch, waits for it, and returns its size.
    size_t decode()
    {
        std::vector<const unsigned char *> data;
        std::vector<size_t> lengths;
        for (size_t index = 0; index < outputs.size(); index++, next = (next + 1) % frames.size()) {
            data.push_back(bytes(next));
            lengths.push_back(frames[next].size());
        }
        CHECK(nvjpegDecodeBatched(handle, state, data.data(), lengths.data(), outputs.data(),
                                  stream));
        CHECK(cudaStreamSynchronize(stream));
        return outputs.size();
    }

private:
    const unsigned char *bytes(size_t frame) const
    {
        return reinterpret_cast<const unsigned char *>(frames[frame].data());
    }

    const Frames &frames;
    nvjpegHandle_t handle;
    size_t next = 0;
    nvjpegJpegState_t state;
    cudaStream_t stream;
    void *pixels;
    std::vector<nvjpegImage_t> outputs;
};

// Adds an object to the lines that `benches/compare` collects.
void record(const std::string &members)
{
    if (const char *path = std::getenv("MACROBLOCK_BENCH_LINES"))
        std::ofstream(path, std::ios::app) << "{" << members << "}\n";
}

void skip(const std::string &reason)
{
    std::fprintf(stderr, "SKIPPED %s\n", reason.c_str());
    record("\"skipped\": \"" + reason + "\"");
}

void measure(const char *name, nvjpegBackend_t backend, const Frames &frames, int batch,
             int threads)
{
    nvjpegHandle_t handle;
    CHECK(nvjpegCreateEx(backend, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &handle));
    std::vector<std::unique_ptr<Decoder>> decoders(threads);
    auto on_each = [&](auto work) {
        std::vector<std::thread> running;
        for (auto &decoder : decoders)
            running.emplace_back([&work, own = &decoder] { work(*own); });
        for (auto &thread : running)
            thread.join();
    };
    on_each([&](auto &decoder) {
        decoder = std::make_unique<Decoder>(handle, frames, batch);
        // Its buffers grow to fit the largest frames, which must not be timed.
        for (size_t done = 0; done < 3 * std::max(frames.size(), size_t(batch));)
            done += decoder->decode();
    });
    std::atomic<size_t> decoded{0};
    auto start = Clock::now();
    on_each([&](auto &decoder) {
        while (Clock::now() - start < DURATION)
            decoded += decoder->decode();
    });
    double rate = decoded / std::chrono::duration<double>(Clock::now() - start).count();
    std::string who = std::string("nvJPEG ") + name + ", host threads: " + std::to_string(threads);
    std::printf("%s, batches of %d: %.0f frames a second\n", who.c_str(), batch, rate);
    std::fflush(stdout);
    std::string work = batch == 1 ? "jpeg/1080p/resident-singly" : "jpeg/1080p/resident";
    record("\"work\": \"" + work + "\", \"who\": \"" + who +
           "\", \"rate\": " + std::to_string(int(rate)) + ", \"unit\": \"frames\"");
    decoders.clear();
    CHECK(nvjpegDestroy(handle));
}

int main(int count, char **arguments)
{
    Frames frames = count == 2 ? read_frames(arguments[1]) : Frames{};
    if (frames.empty()) {
        std::fprintf(stderr, "usage: nvjpeg CLIP.mjpeg\n");
        return 2;
    }
    int devices = 0;
    if (cudaGetDeviceCount(&devices) || devices == 0) {
        skip("nvJPEG: CUDA finds no device");
        return 0;
    }
    nvjpegHandle_t probe;
    if (nvjpegCreateEx(NVJPEG_BACKEND_HARDWARE, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &probe)) {
        skip("nvJPEG's hardware engine: the device has none");
    } else {
        nvjpegDestroy(probe);
        measure("hardware engine", NVJPEG_BACKEND_HARDWARE, frames, 1, 1);
        measure("hardware engine", NVJPEG_BACKEND_HARDWARE, frames, 256, 1);
    }
    // nvJPEG decodes Huffman codes on the GPU only in large batches.
    for (int threads : {1, 4, 16})
        measure("GPU Huffman", NVJPEG_BACKEND_GPU_HYBRID, frames, 128, threads);
}
