#include "engine/outputs/outputs.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <mutex>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "engine/plan/live_spec.hpp"
#include "feeds/io/files/numbered_file.hpp"
#include "feeds/outputs/tables/text_writer.hpp"
#include "feeds/outputs/tape/tape_writer.hpp"

namespace tapeline::engine {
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

std::vector<Branch> branches_of(const std::vector<OutputSpec>& specs) {
  std::vector<Branch> branches(1);
  for (std::size_t index = 0; index < specs.size(); ++index) {
    const OutputSpec& output = specs[index];
    if (output.has_writer() && (output.drops == true || output.fails_alone)) {
      branches.push_back({{index}, output.drops == true, output.name()});
    } else if (output.has_writer()) {
      branches.front().specs.push_back(index);
    }
  }
  if (branches.size() > 1 && branches.front().specs.empty()) {
    branches.erase(branches.begin());
  }
  return branches;
}

Outputs::Outputs(std::vector<OutputSpec> specs, Shared& shared)
    : specs_(std::move(specs)), shared_(&shared) {
  // A name that is taken must be found before a recording's file is made.
  for (const OutputSpec& output : specs_) {
    open_published(output);
  }
  for (OutputSpec& output : specs_) {
    if (output.is_capture() && !output.is_raw) {
      claim_number(output);
      captures_.push_back({&output, open_bytes(output)});
    }
  }
  for (const Branch& branch : branches_of(specs_)) {
    open_branch(branch);
  }
}

void Outputs::open_published(const OutputSpec& output) {
  if (output.format == OutputFormat::shm) {
    publishers_.push_back(std::make_unique<feeds::Publisher>(
        shared_tape_name(output.path), output.capacity, output.kinds, output.group,
        output.drops == true ? nullptr : shared_->stop));
  } else if (output.nats) {
    senders_.push_back(std::make_unique<feeds::nats::Sender>(*output.nats, shared_->say));
  }
}

void Outputs::await_readers() const {
  auto publisher = publishers_.begin();
  for (const OutputSpec& output : specs_) {
    if (output.readers > 0) {
      shared_->say(
          {output.path, {}, fmt::format("it waits for its readers ({}).", output.readers)});
      (*publisher)->await_readers(output.readers);
    }
    publisher += output.format == OutputFormat::shm ? 1 : 0;
  }
}

// The digest is of lines of plain CSV, so an output that writes those anyway is asked to hash them.
void Outputs::open_branch(const Branch& branch) {
  OpenBranch& opened = branches_.emplace_back();
  bool lacks_digest = shared_->wants_digest && branches_.size() == 1;
  if (lacks_digest) {
    digest_ = std::make_unique<feeds::Digest>();
  }
  const auto add = [&](std::unique_ptr<feeds::RecordWriter> writer) {
    opened.writers.push_back(writers_.emplace_back(std::move(writer)).get());
  };
  for (const std::size_t index : branch.specs) {
    OutputSpec& output = specs_[index];
    if (output.fails_alone) {
      add(open_alone(output, opened));
      continue;
    }
    const bool is_plain_csv = output.format.value_or(OutputFormat::csv) == OutputFormat::csv &&
                              output.style == feeds::TableStyle();
    add(open_writer(output,
                    is_plain_csv && std::exchange(lacks_digest, false) ? digest_.get() : nullptr));
  }
  if (lacks_digest) {
    add(feeds::make_text_writer(feeds::open_output("null:"), {}, digest_.get()));
  }
}

std::unique_ptr<feeds::FailsAlone> Outputs::open_alone(OutputSpec& output, OpenBranch& branch) {
  const std::atomic<bool>* const is_ending = output.drops == true ? &branch.is_ending : nullptr;
  std::error_code ignored;
  auto alone = std::make_unique<feeds::FailsAlone>(feeds::FailsAlone::Setup{
      .open = [this, &output, is_ending] { return open_writer(output, nullptr, is_ending); },
      .opens_slowly = output.is_database() && std::filesystem::exists(output.path, ignored),
      .is_ending = is_ending,
      .outage = {output.name(), &shared_->survivors, shared_->say}});
  branch.alone = alone.get();
  return alone;
}

std::unique_ptr<feeds::BatchWriter> Outputs::open_writer(OutputSpec& output, feeds::Digest* digest,
                                                         const std::atomic<bool>* is_ending) {
  const auto writer_to = [&](std::unique_ptr<feeds::ByteSink> bytes) {
    return output.format == OutputFormat::tape
               ? feeds::make_tape_writer(std::move(bytes))
               : feeds::make_text_writer(std::move(bytes), output.style, digest);
  };
  if (output.series) {
    auto files = std::make_unique<feeds::FileSeries>(*output.series);
    feeds::FileSeries& series = *files;
    std::unique_ptr<feeds::BatchWriter> writer = writer_to(std::move(files));
    writer->rotate(series);
    return writer;
  }
  claim_number(output);
  if (output.is_database()) {
    return feeds::open_database(output.path,
                                {output.table, output.style.iso_times, output.in_place});
  }
  if (output.is_parquet()) {
    return feeds::make_parquet_writer(open_bytes(output, is_ending), output.parquet,
                                      shared_->footer, shared_->workers);
  }
  return writer_to(open_bytes(output, is_ending));
}

std::unique_ptr<feeds::ByteSink> Outputs::open_bytes(const OutputSpec& output,
                                                     const std::atomic<bool>* is_ending) const {
  std::unique_ptr<feeds::ByteSink> bytes =
      output.in_place ? feeds::open_in_place(output.path, output.is_claimed)
                      : feeds::open_output(output.path, is_ending);
  if (shared_->has_others && !output.fails_alone && !bytes->is_private()) {
    bytes = std::make_unique<Dispensable>(std::move(bytes));
  }
  bytes = feeds::compressed(std::move(bytes), output.compression, output.in_place);
  // The reader and the writer have two CPUs busy. Only JSON leaves the reader's with time to spare.
  const bool may_lag = shared_->workers != nullptr && !output.fails_alone && !output.is_parquet() &&
                       (shared_->workers->size() > 2 || output.format == OutputFormat::jsonl);
  return may_lag ? feeds::written_behind(std::move(bytes), *shared_->workers) : std::move(bytes);
}

void Outputs::claim_number(OutputSpec& output) {
  // Tables of one database may be opened at once, each on its own thread, and must get one number.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!output.is_numbered() || output.is_claimed) {
    return;
  }
  output.path = feeds::claim_numbered_file(output.pattern);
  output.is_claimed = true;
  for (OutputSpec& other : specs_) {
    other.share_number_of(output);
  }
}

feeds::SinkSetup Outputs::setup_of(std::size_t branch) const {
  return {.writers = branches_[branch].writers, .digest = branch == 0 ? digest_.get() : nullptr};
}

std::vector<feeds::CaptureOutput> Outputs::captures() const {
  using Format = feeds::CaptureOutput::Format;
  std::vector<feeds::CaptureOutput> all;
  all.reserve(captures_.size());
  for (const auto& [spec, bytes] : captures_) {
    // What is thrown away may as well be in the format that takes any mix of link types.
    const bool is_pcap = spec->format == OutputFormat::pcap && spec->path != "null:";
    all.push_back({spec->name(), is_pcap ? Format::pcap : Format::pcapng, bytes.get()});
  }
  return all;
}

std::vector<feeds::Publisher*> Outputs::publishers() const { return views_of(publishers_); }
std::vector<feeds::nats::Sender*> Outputs::senders() const { return views_of(senders_); }

bool Outputs::others_are_private() const noexcept {
  return publishers_.empty() && senders_.empty() &&
         std::ranges::all_of(captures_, [](const Capture& one) { return one.bytes->is_private(); });
}

bool Outputs::are_private() const noexcept {
  return others_are_private() && std::ranges::all_of(writers_, &feeds::RecordWriter::is_private);
}

bool Outputs::can_rewind() const noexcept {
  return others_are_private() && std::ranges::all_of(writers_, &feeds::RecordWriter::can_rewind);
}

void Outputs::rewind() {
  std::ranges::for_each(writers_, &feeds::RecordWriter::rewind);
  for (const Capture& capture : captures_) {
    capture.bytes->rewind();
  }
  if (digest_) {
    digest_->reset();
  }
}

std::optional<Diagnostic> Outputs::failure_of(std::size_t branch) const {
  const feeds::FailsAlone* const alone = branches_[branch].alone;
  return alone != nullptr ? alone->failure() : std::nullopt;
}

void Outputs::finish_senders(bool may_drop) {
  for (const auto& sender : senders_) {
    if (auto shortfall = sender->may_drop() == may_drop ? sender->finish() : std::nullopt) {
      shortfalls_.push_back(std::move(*shortfall));
    }
  }
}

void Outputs::finish_publishers() { std::ranges::for_each(publishers_, &feeds::Publisher::finish); }

void Outputs::finish() {
  std::ranges::for_each(writers_, &feeds::RecordWriter::finish);
  finish_senders(/*may_drop=*/false);
  finish_publishers();
}

void Outputs::stage(feeds::Commit& commit) {
  for (const auto& writer : writers_ | std::views::reverse) {
    writer->stage(commit);
  }
  for (const Capture& capture : captures_) {
    capture.bytes->stage(commit);
  }
}

Shortfalls Outputs::await_senders() {
  finish_senders(/*may_drop=*/true);
  return std::exchange(shortfalls_, {});
}

bool Outputs::has_sender_that_may_drop() const noexcept {
  return std::ranges::any_of(senders_, &feeds::nats::Sender::may_drop);
}

}  // namespace tapeline::engine
