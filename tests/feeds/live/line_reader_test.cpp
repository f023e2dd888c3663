#include "feeds/wire/live/line_reader.hpp"

#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

constexpr std::int64_t opening = 1'700'000'000'000'000'000;
constexpr std::int64_t hour = 3'600'000'000'000;

class BackloggedLine final : public DatagramReceiver {
 public:
  Batch receive(std::int64_t /*now*/) override {
    ++reads;
    const auto batch =
        std::span(datagrams).subspan(read_, std::min(batch_size, datagrams.size() - read_));
    read_ += batch.size();
    return {batch, read_ == datagrams.size()};
  }
  [[nodiscard]] Address address() const noexcept override { return {}; }
  [[nodiscard]] std::uint64_t drops_seen() const noexcept override { return 0; }
  [[nodiscard]] std::uint64_t drops_in_all() const noexcept override { return 0; }
  [[nodiscard]] std::size_t buffer_size() const noexcept override { return 0; }
  [[nodiscard]] Doorbell& doorbell() noexcept override { return unwatched; }

  Doorbell unwatched{-1};

  std::vector<ReceivedDatagram> datagrams;
  std::size_t batch_size = 32;
  std::size_t reads = 0;

 private:
  std::size_t read_ = 0;
};

struct TwoLines {
  TwoLines() {
    for (BackloggedLine*& line : lines) {
      auto made = std::make_unique<BackloggedLine>();
      line = made.get();
      receivers.push_back(std::move(made));
    }
    reader = LineReader(receivers);
    turn(opening);
    turn(opening);
  }

  std::size_t turn(std::int64_t now) {
    return reader.take_turn(now, [this](std::size_t line, const ReceivedDatagram& datagram) {
      given.emplace_back(line, datagram.time);
    });
  }

  std::array<BackloggedLine*, 2> lines{};
  std::vector<std::unique_ptr<DatagramReceiver>> receivers;
  LineReader reader{receivers};
  std::vector<std::pair<std::size_t, std::int64_t>> given;
};

TEST(LineReader, KeepsTwoLinesLevelBehindABacklogThoughTheClockSteps) {
  constexpr std::int64_t pace = 1'000'000;
  constexpr std::int64_t count = 600;
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    TwoLines rig;
    const std::int64_t error = std::array<std::int64_t, 3>{0, hour, -hour}.at(seed % 3);
    std::array<std::vector<std::int64_t>, 2> true_times;
    for (std::size_t line = 0; line < 2; ++line) {
      rig.lines.at(line)->batch_size = 1 + (random() % 32);
      for (std::int64_t tick = 1; tick <= count; tick += 1 + std::int64_t(random() % (1 + line))) {
        true_times.at(line).push_back(tick);
        rig.lines.at(line)->datagrams.push_back(
            {{}, opening + (tick * pace) + (tick > 200 && tick < 400 ? error : 0)});
      }
    }
    rig.reader.start_catching_up();
    while (rig.turn(opening + (count * pace)) > 0 || !rig.reader.has_caught_up()) {
    }

    std::array<std::size_t, 2> next{};
    std::int64_t latest = 0;
    for (const auto& [line, stamp] : rig.given) {
      ASSERT_EQ(stamp, rig.lines.at(line)->datagrams.at(next.at(line)).time) << seed;
      const std::int64_t tick = true_times.at(line).at(next.at(line)++);
      // A step hides the time between two packets.
      ASSERT_GE(tick, latest - (error == 0 ? 0 : 2)) << seed;
      latest = std::max(latest, tick);
    }
    EXPECT_EQ(next, (std::array{true_times[0].size(), true_times[1].size()})) << seed;
  }
}

TEST(LineReader, LooksAtTheOtherLineFirstOnlyIfThatWasNotSeenLately) {
  TwoLines rig;
  const std::int64_t soon = opening + LineReader::longest_lead;
  rig.lines[0]->datagrams = {{{}, soon}, {{}, soon + 1}};
  EXPECT_EQ(rig.turn(soon + 5), 1U);
  EXPECT_EQ(rig.given.size(), 1U);
  EXPECT_EQ(rig.lines[1]->reads, 1U);
  EXPECT_EQ(rig.reader.read_through(soon + 5), opening);

  // The clock has been set back, so only the order of the reads shows that nothing came before.
  EXPECT_EQ(rig.turn(opening - hour), 1U);
  EXPECT_EQ(rig.given.size(), 2U);
}

TEST(LineReader, GivesWhatStillWaitsAtTheEnd) {
  TwoLines rig;
  rig.lines[0]->datagrams = {{{}, opening + hour}, {{}, opening + hour + 1}};
  rig.turn(opening + hour + 1);
  EXPECT_TRUE(rig.given.empty());
  std::vector<std::int64_t> flushed;
  rig.reader.flush(
      [&](std::size_t /*line*/, const auto& datagram) { flushed.push_back(datagram.time); });
  EXPECT_EQ(flushed, (std::vector{opening + hour, opening + hour + 1}));
}

}  // namespace
}  // namespace tapeline::feeds
