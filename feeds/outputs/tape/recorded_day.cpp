#include "feeds/outputs/tape/recorded_day.hpp"

#include <array>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/tape/tape_reader.hpp"

namespace tapeline::feeds {
namespace {

void add_trades(RecordedTape& tape, const NameTable& names, Resumption& resumption,
                std::vector<HighWater*>& by_instrument) {
  std::array<Trade, 256> batch;
  for (Read got; (got = tape.read(batch)).flow == Flow::data;) {
    for (const Trade& record : std::span(batch).first(got.size)) {
      if (!record.is_trade()) {
        continue;
      }
      by_instrument.resize(std::max(by_instrument.size(), std::size_t{record.instrument} + 1));
      HighWater*& high_water = by_instrument[record.instrument];
      if (high_water == nullptr) {
        high_water = &resumption.high_water(names.instrument(record.instrument));
      }
      high_water->add(record);
      resumption.note_time(record.ts_event);
    }
  }
}

}  // namespace

RecordedTape::RecordedTape(std::unique_ptr<ByteStream> file, FeedInput& input, NameTable& names,
                           std::uint32_t first_input)
    : schema_{.names = &names,
              .losses = Losses::at_once,
              .first_input = first_input,
              .kinds = {true, true, true, true}},
      bytes_(decompressed(std::move(file), input.name, BlockPool::default_block_size), pool_),
      reader_(tape_file.open({&input, &bytes_, &schema_})) {}

Resumption where_recordings_end(std::span<const std::string> paths,
                                std::vector<Diagnostic>& notes) {
  Resumption resumption;
  NameTable names;
  std::vector<HighWater*> by_instrument;
  for (const std::string& path : paths) {
    FeedInput input{path};
    std::unique_ptr<ByteStream> file = open_file(path, Hold::open);
    try {
      RecordedTape tape(std::move(file), input, names);
      add_trades(tape, names, resumption, by_instrument);
    } catch (const FeedError& error) {
      input.findings.loss(error.diagnostic().unworded());
    }
    for (const RecordedRun& recording : input.recordings.all()) {
      resumption.add(recording);
    }
    if (!input.findings.losses().empty()) {
      notes.emplace_back(path, "",
                         "it is damaged, and what it has lost is not recorded again. Merge it to "
                         "see where.");
    }
  }
  return resumption;
}

}  // namespace tapeline::feeds
