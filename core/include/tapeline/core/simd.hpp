#pragma once

#include <string_view>

namespace tapeline {

/// The instruction set that selection runs on here, chosen at run time: "AVX2", for example.
[[nodiscard]] std::string_view simd_target() noexcept;

}  // namespace tapeline
