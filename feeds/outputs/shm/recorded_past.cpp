#include "feeds/outputs/shm/recorded_past.hpp"

#include <algorithm>
#include <cerrno>
#include <ranges>
#include <tuple>

#include <fcntl.h>
#include <unistd.h>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/files/numbered_file.hpp"
#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

/// A file that has no end for as long as there is no next one.
class GrowingFile final : public ByteStream {
 public:
  GrowingFile(const std::string& path, const std::optional<std::string>& next)
      : path_(path), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), next_(&next) {
    if (!file_.is_open()) {
      throw file_error(path, "read", errno);
    }
  }

  Read read(std::span<char> buffer) override {
    const ssize_t size = ::read(file_.get(), buffer.data(), buffer.size());
    if (size < 0) {
      throw file_error(path_, "read", errno);
    }
    if (size > 0) {
      return {static_cast<std::size_t>(size), Flow::data};
    }
    return {0, *next_ ? Flow::end : Flow::wait};
  }

 private:
  std::string path_;
  Descriptor file_;
  const std::optional<std::string>* next_;
};

}  // namespace

RecordedPast::RecordedPast(std::string pattern, FeedInput& input, const TradeSchema& schema)
    : pattern_(std::move(pattern)), input_(&input), schema_(&schema) {
  const std::vector<std::string> paths = numbered_files(pattern_);
  if (paths.empty()) {
    throw FeedError(input.name, "no file is named " + pattern_ +
                                    ". Give recording= the name of its publisher's .tape output.");
  }
  open(paths.front());
}

void RecordedPast::open(const std::string& path) {
  path_ = path;
  next_path_.reset();
  file_.emplace(std::make_unique<GrowingFile>(path_, next_path_), *input_, *schema_->names,
                schema_->first_input);
}

Read RecordedPast::read(std::span<Trade> records) {
  for (;;) {
    const Read got = file_.value().read(records);
    if (got.flow == Flow::data) {
      for (const Trade& record : records.first(got.size)) {
        last_ = record.is_control() ? last_ : record;
      }
      behind_since_.reset();
      return got;
    }
    if (got.flow == Flow::end) {
      open(next_path_.value());
      continue;
    }
    const std::vector<std::string> paths = numbered_files(pattern_);
    const auto own = std::ranges::find(paths, path_);
    if (own == paths.end() || std::next(own) == paths.end()) {
      return got;
    }
    next_path_ = *std::next(own);
  }
}

std::optional<RecordedPast::Junction> RecordedPast::join(std::string_view name, std::int64_t now) {
  constexpr std::int64_t longest_wait = 2'000'000'000;
  std::optional<Subscriber> tape = Subscriber::open(name, Subscriber::Start::oldest);
  if (!tape) {
    behind_since_.reset();
    return std::nullopt;
  }
  std::optional<Junction> junction = seek(std::move(*tape), name);
  behind_since_ = behind_since_.value_or(now);
  if (junction || now <= after(*behind_since_, longest_wait)) {
    return junction;
  }
  tape = Subscriber::open(name, Subscriber::Start::now);
  return tape ? std::optional(Junction{.tape = std::move(*tape), .has_hole = true}) : std::nullopt;
}

std::optional<RecordedPast::Junction> RecordedPast::seek(Subscriber tape,
                                                         std::string_view name) const {
  std::vector<Status> passed;
  for (std::uint64_t left = last_ ? tape.backlog() : 0; left > 0;) {
    const std::optional<Subscriber::Event> event = tape.next_record();
    if (const Status* const status = event ? std::get_if<Status>(&*event) : nullptr) {
      passed.push_back(*status);
    } else if (const Trade* const record = event ? std::get_if<Trade>(&*event) : nullptr) {
      if (is_last_read(*record, tape)) {
        return Junction{std::move(tape), std::move(passed)};
      }
      --left;
    } else {
      return std::nullopt;
    }
  }
  // A ring that has all of its run, and not that record, follows on from an earlier run's files.
  std::optional<Subscriber> whole =
      tape.has_joined_late() ? std::nullopt : Subscriber::open(name, Subscriber::Start::first);
  return whole ? std::optional(Junction{std::move(*whole)}) : std::nullopt;
}

bool RecordedPast::is_last_read(const Trade& record, const Subscriber& tape) const noexcept {
  const auto values_of = [](const Trade& one) {
    return std::tie(one.ts_event, one.ts_recv, one.price, one.size, one.trade_id, one.seq,
                    one.bits);
  };
  return last_ && values_of(record) == values_of(*last_) &&
         tape.symbol(record.instrument) == schema_->names->instrument(last_->instrument).symbol;
}

}  // namespace tapeline::feeds
