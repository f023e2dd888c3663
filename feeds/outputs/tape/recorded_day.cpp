#include "feeds/outputs/tape/recorded_day.hpp"

#include <array>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/tape/tape_reader.hpp"

namespace tapeline::feeds {
namespace {

void add_trades(RecordedTape& tape, const NameTable& names, Resumption& resumption,
                std::vector<HighWater*>& by_instrument, bool is_evening) {
  std::array<Trade, 256> batch;
  for (Read got; (got = tape.read(batch)).flow == Flow::data;) {
    for (const Trade& record : std::span(batch).first(got.size)) {
      if (!record.is_trade()) {
        continue;
      }
      by_instrument.resize(std::max(by_instrument.size(), std::size_t{record.instrument} + 1));
      HighWater*& high_water = by_instrument[record.instrument];
      const Instrument& named = names.instrument(record.instrument);
      if (high_water == nullptr) {
        high_water =
            is_evening ? &resumption.high_water_of_evening(named) : &resumption.high_water(named);
      }
      high_water->add(record);
      resumption.add_to_tail(record, named);
    }
  }
}

}  // namespace

RecordedTape::RecordedTape(std::unique_ptr<ByteStream> file, FeedInput& input, NameTable& names,
                           std::uint32_t first_input, std::optional<std::int64_t> from)
    : schema_{.names = &names,
              .selection = {.from = from},
              .losses = Losses::at_once,
              .first_input = first_input,
              .kinds = {true, true, true, true}},
      bytes_(decompressed(std::move(file), input.name, BlockPool::default_block_size), pool_),
      reader_(tape_file.open({&input, &bytes_, &schema_})) {}

void add_recordings(std::span<const std::string> paths, std::optional<std::int64_t> evening,
                    NameTable& names, Resumption& resumption, std::vector<Diagnostic>& notes) {
  std::vector<HighWater*> by_instrument;
  for (const std::string& path : paths) {
    FeedInput input{path};
    std::unique_ptr<ByteStream> file = open_file(path, Hold::open);
    try {
      RecordedTape tape(std::move(file), input, names, 0, evening);
      add_trades(tape, names, resumption, by_instrument, evening.has_value());
    } catch (const FeedError& error) {
      input.findings.loss(error.diagnostic().unworded());
    }
    for (const RecordedRun& recording : input.recordings.all()) {
      if (!evening) {
        resumption.add(recording);
      }
    }
    if (!input.findings.losses().empty()) {
      notes.emplace_back(path, "",
                         "it is damaged, and what it has lost is not recorded again. Merge it to "
                         "see where.");
    }
  }
}

}  // namespace tapeline::feeds
