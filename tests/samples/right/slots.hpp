#pragma once
#include <cstddef>

namespace ort {
inline constexpr unsigned API_VERSION = 17;

enum class ApiSlot : std::size_t {
    CreateEnv = 3,
    Run = 9,
    CreateSessionOptions,
};

enum class MemoryType : int {
    CpuInput = -2,
    Default = 0,
};

using Release = void (__stdcall*)(void* handle) noexcept;

struct Loaded {
    Release releaseEnv;
    Release releaseStatus;

    explicit Loaded(void* const* table) {
        releaseEnv = reinterpret_cast<Release>(table[92]);
        releaseStatus = (Release)table[93];
    }
};
}
