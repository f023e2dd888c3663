#pragma once

#include <cstdint>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <tapeline/core/simd.hpp>

namespace tapeline::test {

/// Runs `body` once on each instruction set that this CPU has and this build holds.
template <class Body>
void for_each_simd_target(Body&& body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    if (simd_target() == hwy::TargetName(target)) {
      SCOPED_TRACE(hwy::TargetName(target));
      body();
    } else {
      EXPECT_FALSE(HWY_ARCH_X86) << hwy::TargetName(target) << " was not dispatched to";
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace tapeline::test
