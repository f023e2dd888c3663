#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const LookAlike options_depth_2_1;
extern const LookAlike options_depth_1_5;
extern const LookAlike options_spread_feed;
extern const LookAlike options_top_2_2;
extern const LookAlike options_itto;

[[nodiscard]] inline Venue nasdaq_venue() {
  return {.look_alikes = {&options_depth_2_1, &options_depth_1_5, &options_spread_feed,
                          &options_top_2_2, &options_itto}};
}

}  // namespace tapeline::feeds
