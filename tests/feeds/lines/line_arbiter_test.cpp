#include "feeds/wire/lines/line_arbiter.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <gmock/gmock.h>

namespace tapeline::feeds {
namespace {

class HeldBehindAGap : public ::testing::Test, private ArbiterListener {
 protected:
  /// Sends message 1 and then 3 to 100 at one instant, and returns the most that were ever held.
  std::uint64_t most_held(const LineArbiter::Options& options) {
    LineArbiter arbiter(mold_udp64, options, *this);
    const std::size_t line = arbiter.add_line();
    const std::string message(50, 'P');
    const Arrival arrival;
    std::uint64_t most = 0;
    for (std::uint64_t sent = 1; sent < 100; ++sent) {
      const Frame frame{.sequence = sent == 1 ? 1 : sent + 1, .messages = {message}};
      arbiter.receive({line, &frame, &arrival}, 0);
      most = std::max(most, sent - delivered);
    }
    return most;
  }

  std::uint64_t delivered = 0;
  std::vector<Gap> gaps;

 private:
  void on_messages(const Delivery& delivery, std::int64_t /*now*/) override {
    delivered += delivery.messages.size();
  }
  void on_gap(std::uint64_t /*epoch*/, const Gap& gap, const Arrival& /*revealed_by*/) override {
    gaps.push_back(gap);
  }
  void on_stray(const LinePacket& /*packet*/, std::string_view fault,
                bool /*accounted_for*/) override {
    ADD_FAILURE() << fault;
  }
  void on_conflict(const LinePacket& /*packet*/) override { ADD_FAILURE() << "a conflict"; }
};

TEST_F(HeldBehindAGap, TooManyPacketsGiveItUpEarly) {
  EXPECT_EQ(most_held({.most_held_packets = 8}), 8U);
  EXPECT_EQ(delivered, 99U);
  EXPECT_THAT(gaps, ::testing::ElementsAre(Gap{2, 2}));
}

TEST_F(HeldBehindAGap, TooManyBytesGiveItUpEarly) {
  EXPECT_EQ(most_held({.most_held_bytes = 250}), 5U);
  EXPECT_EQ(delivered, 99U);
  EXPECT_THAT(gaps, ::testing::ElementsAre(Gap{2, 2}));
}

}  // namespace
}  // namespace tapeline::feeds
