#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/io/bytes/byte_window.hpp"
#include "feeds/io/input/binary_feed.hpp"
#include "feeds/io/input/resumption.hpp"

namespace tapeline::feeds {

/// A tape file, with records of every kind, for a live run that looks back.
class RecordedTape {
 public:
  /// The input and the table must outlive it. Throws FeedError.
  RecordedTape(std::unique_ptr<ByteStream> file, FeedInput& input, NameTable& names,
               std::uint32_t first_input = 0, std::optional<std::int64_t> from = {});

  [[nodiscard]] Read read(std::span<Trade> records) { return reader_->read(records); }

 private:
  TradeSchema schema_;
  BlockPool pool_;
  ByteWindow bytes_;
  std::unique_ptr<InputReader<Trade>> reader_;
};

/// Adds a handler's recordings, the earliest first. Their names go into the run's table. What is
/// wrong with them, other than a missing end, is added to `notes`.
///
/// With `evening` they are of an earlier date. Their trades are then added from that time on, but
/// not their positions, which may be of a session that only looks like today's.
void add_recordings(std::span<const std::string> paths, std::optional<std::int64_t> evening,
                    NameTable& names, Resumption& resumption, std::vector<Diagnostic>& notes);

}  // namespace tapeline::feeds
