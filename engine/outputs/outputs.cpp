#include "engine/outputs/outputs.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "engine/plan/live_spec.hpp"
#include "feeds/io/files/numbered_file.hpp"

namespace tapeline::job {
namespace {

/// Lets the other outputs be finished after the reader of this one has left.
class Dispensable final : public feeds::ByteSink {
 public:
  explicit Dispensable(std::unique_ptr<ByteSink> sink) noexcept : sink_(std::move(sink)) {}

  void write(std::string_view bytes) override {
    try {
      if (!closed_) {
        sink_->write(bytes);
      }
    } catch (const feeds::OutputClosed&) {
      closed_ = true;
    }
  }
  void finish() override { sink_->finish(); }
  void stage(feeds::Commit& commit) override { sink_->stage(commit); }
  void rewind() override { sink_->rewind(); }

 private:
  std::unique_ptr<ByteSink> sink_;
  bool closed_ = false;
};

template <class T>
std::vector<T*> views_of(const std::vector<std::unique_ptr<T>>& owners) {
  std::vector<T*> all(owners.size());
  std::ranges::transform(owners, all.begin(), [](const auto& one) { return one.get(); });
  return all;
}

}  // namespace

Outputs::Outputs(std::vector<OutputSpec> specs, std::optional<OutputSpec> rejects, bool are_all,
                 const feeds::nats::Say& say)
    : specs_(std::move(specs)), has_rejects_(rejects) {
  const auto open = [&](OutputSpec& output) {
    if (output.format == OutputFormat::shm) {
      publishers_.push_back(
          std::make_unique<feeds::Publisher>(shared_tape_name(output.path), output.capacity));
      return;
    }
    if (output.nats) {
      senders_.push_back(std::make_unique<feeds::nats::Sender>(*output.nats, say));
      return;
    }
    if (output.is_numbered() && !output.is_claimed) {
      claim_number(output);
    }
    if (output.is_database()) {
      tables_.push_back(feeds::open_database(
          output.path, {output.table, output.style.iso_times, output.in_place}));
      return;
    }
    std::unique_ptr<feeds::ByteSink> bytes =
        output.in_place ? feeds::open_in_place(output.path, output.is_claimed)
                        : feeds::open_output(output.path);
    if ((specs_.size() > 1 || rejects || !are_all) && !bytes->is_private()) {
      bytes = std::make_unique<Dispensable>(std::move(bytes));
    }
    bytes = feeds::compressed(std::move(bytes), output.compression, output.in_place);
    if (output.is_binary()) {
      binaries_.push_back({&output, std::move(bytes)});
    } else {
      tables_.push_back(std::make_unique<feeds::TableOutput>(std::move(bytes), output.style));
    }
  };
  // A name that is taken must be found before a recording's file is made.
  std::ranges::stable_partition(specs_, &OutputSpec::is_published);
  std::ranges::for_each(specs_, open);
  if (rejects) {
    open(*rejects);
  }
}

void Outputs::claim_number(OutputSpec& output) {
  output.path = feeds::claim_numbered_file(output.pattern);
  output.is_claimed = true;
  for (OutputSpec& other : specs_) {
    other.share_number_of(output);
  }
}

feeds::SinkSetup Outputs::for_records(std::vector<std::string> input_names,
                                      std::optional<std::string> source_column,
                                      const BatchOptions& batch) {
  feeds::SinkSetup setup{{}, std::move(input_names), std::move(source_column), {}, batch};
  setup.series = series_.get();
  // A transaction costs far more than a write does.
  if (batch == BatchOptions() && std::ranges::any_of(specs_, &OutputSpec::is_database)) {
    setup.batch = {.bytes = std::size_t{1} << 20U, .age = std::chrono::milliseconds(50)};
  }
  for (const std::unique_ptr<feeds::TableWriter>& table : tables_) {
    if (table.get() != for_rejects()) {
      setup.outputs.push_back(table.get());
    }
  }
  for (const Binary& tape : binaries_) {
    setup.tapes.push_back(tape.bytes.get());
  }
  return setup;
}

std::vector<feeds::CaptureOutput> Outputs::for_packets() {
  using Format = feeds::CaptureOutput::Format;
  std::vector<feeds::CaptureOutput> captures;
  captures.reserve(binaries_.size());
  for (const auto& [spec, bytes] : binaries_) {
    // What is thrown away may as well be in the format that takes any mix of link types.
    const bool is_pcap = spec->format == OutputFormat::pcap && spec->path != "null:";
    captures.push_back({spec->path == "-" ? "standard output" : spec->path,
                        is_pcap ? Format::pcap : Format::pcapng, bytes.get()});
  }
  return captures;
}

std::vector<feeds::Publisher*> Outputs::publishers() const { return views_of(publishers_); }

std::vector<feeds::nats::Sender*> Outputs::senders() const { return views_of(senders_); }

bool Outputs::are_costly() const noexcept {
  return std::ranges::any_of(specs_, &OutputSpec::is_costly);
}

bool Outputs::binaries_are_private() const noexcept {
  return publishers_.empty() && senders_.empty() &&
         std::ranges::all_of(binaries_, [](const Binary& one) { return one.bytes->is_private(); });
}

bool Outputs::are_private() const noexcept {
  return binaries_are_private() && std::ranges::all_of(tables_, &feeds::TableWriter::is_private);
}

bool Outputs::can_rewind() const noexcept {
  return binaries_are_private() && std::ranges::all_of(tables_, &feeds::TableWriter::can_rewind);
}

void Outputs::rewind() {
  std::ranges::for_each(tables_, &feeds::TableWriter::rewind);
  for (const Binary& binary : binaries_) {
    binary.bytes->rewind();
  }
}

void Outputs::finish_senders(bool may_drop) {
  for (const auto& sender : senders_) {
    if (auto shortfall = sender->may_drop() == may_drop ? sender->finish() : std::nullopt) {
      shortfalls_.push_back(std::move(*shortfall));
    }
  }
}

void Outputs::finish() {
  finish_senders(/*may_drop=*/false);
  if (series_) {
    for (const auto& table : tables_) {
      if (table.get() != for_rejects()) {
        table->finish();
      }
    }
    std::ranges::for_each(binaries_, [](const Binary& binary) { binary.bytes->finish(); });
  }
  std::ranges::for_each(publishers_, &feeds::Publisher::finish);
}

// The rejects first: if a kill left an output without them, it would have lost rows silently.
void Outputs::stage(feeds::Commit& commit) {
  for (const auto& table : tables_ | std::views::reverse) {
    table->stage(commit);
  }
  for (const Binary& binary : binaries_) {
    binary.bytes->stage(commit);
  }
}

Shortfalls Outputs::await_senders() {
  finish_senders(/*may_drop=*/true);
  return std::exchange(shortfalls_, {});
}

bool Outputs::has_sender_that_may_drop() const noexcept {
  return std::ranges::any_of(senders_, &feeds::nats::Sender::may_drop);
}

}  // namespace tapeline::job
