#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "feeds/io/files/commit.hpp"
#include "feeds/io/input/live_input.hpp"
#include "feeds/outputs/nats/options.hpp"

namespace tapeline::feeds::nats {

/// Where the readers of one merge stop. A merge that is stopped lets out all that it holds, so each
/// reads on to the highest key that any has given it. A resumed run then follows on in order.
struct StopLine {
  std::atomic<std::int64_t> key{std::numeric_limits<std::int64_t>::min()};
  std::size_t readers = 0;
  std::atomic<std::size_t> stopping{0};  ///< Those that will raise the key no more.
};

class Reader : public LiveInput {
 public:
  /// Just past the last trade that it gave.
  [[nodiscard]] virtual Position position() const noexcept = 0;
  /// Messages that the stream held twice.
  [[nodiscard]] virtual std::uint64_t duplicates() const noexcept = 0;
};

/// It is connected when it returns. All but `options` must outlive it. Throws FeedError.
[[nodiscard]] std::unique_ptr<Reader> open_reader(FeedInput& input, const TradeSchema& schema,
                                                  const ReaderOptions& options, StopLine& line);

/// Replaces a reader's `position_file` as the last step of `commit`. Throws FeedError.
void stage_position(const std::string& path, const std::string& position, Commit& commit);

}  // namespace tapeline::feeds::nats
