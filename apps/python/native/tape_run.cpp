#include "tape_run.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <tapeline/engine/json.hpp>

namespace tapeline::python {
namespace {

constexpr std::ptrdiff_t most_unread = 2;

bool is_batch(const TapeRun::Event& event) noexcept {
  return std::holds_alternative<RowBatch>(event);
}

}  // namespace

Job job_of(const Options& options, std::vector<std::string> inputs, std::string folder) {
  Job job;
  for (const auto& [option, value] : options) {
    job.set(option, value);
  }
  JobSettings& settings = job.settings();
  settings.inputs = std::move(inputs);
  settings.folder = std::move(folder);
  if (settings.records.value_or(Records::trades) != Records::trades ||
      settings.all_kinds().count() > 1) {
    throw UsageError(
        "<<as>>: a table holds one kind of record. Give trades, quotes, levels or nbbo.");
  }
  settings.records = Records::trades;
  settings.digest = true;
  settings.unpinned = settings.cpus.empty();  // Other threads and processes are at work beside it.
  return job;
}

std::string as_keyword(std::string_view option, std::string_view value) {
  const std::map<std::string_view, std::string_view> renamed{
      {"as", "as_"}, {"from", "start"}, {"to", "end"}, {"allow-loss", "allow_loss=True"}};
  std::string name(renamed.contains(option) ? renamed.at(option) : option);
  std::ranges::replace(name, '-', '_');
  return value.empty() ? name : name.append("=\"").append(value).append("\"");
}

class TapeRun::Collector final : public Sink<Trade> {
 public:
  Collector(TapeRun& run, const NameTable& names) noexcept : run_(&run), names_(&names) {}

  std::size_t push(std::span<const Item<Trade>> trades) override {
    run_->take(trades, prevailing_, *names_);
    return trades.size();
  }

  bool control(const Trade& record) override {
    prevailing_ = record.tag() == RecordTag::prevailing ? record : prevailing_;
    return true;
  }

 private:
  TapeRun* run_;
  const NameTable* names_;
  Trade prevailing_;
};

TapeRun::TapeRun(Job job, Batching options) : job_(std::move(job)), options_(options) {
  const JobInputs inputs = job_.inputs();
  JobSettings& settings = job_.settings();
  style_.kinds = settings.all_kinds();
  style_.floats = options.floats;
  if (settings.source_column) {
    std::ranges::transform(inputs.all, std::back_inserter(style_.sources.emplace()),
                           &JobInputs::Input::name);
  }
  schema_ = TradeColumns::schema_of(style_);
  if (inputs.any_is_live) {
    settings.idle = settings.idle.value_or(Idle::sleep);  // What spinning saves is lost in Python.
  }
  settings.abandon = &closed_;
  if (settings.outputs.empty()) {
    job_.sink("output",
              [this](const NameTable& names) { return std::make_unique<Collector>(*this, names); });
  }
  if (options.may_restart) {
    settings.on_restart = [this] { post(Restart{}); };
  }
  settings.before_commit = [this](const Report& summary) { await_commit(summary); };
  progress_.say = [this](const Diagnostic& news) { post(news.text(as_keyword)); };
  thread_ = std::thread([this] { run(); });
}

void TapeRun::run() noexcept {
  try {
    job_.run(progress_);
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void TapeRun::take(std::span<const Item<Trade>> trades, const Trade& prevailing,
                   const NameTable& names) {
  std::unique_lock lock(mutex_);
  for (const Item<Trade>& item : trades) {
    if (!open_batch_) {
      changed_.wait(lock, [this] {
        return closed_ || std::ranges::count_if(events_, is_batch) < most_unread;
      });
      if (closed_) {
        throw Abandoned();
      }
      open_batch_.emplace(style_, last_rows_);
      opened_at_ = Clock::now();
      changed_.notify_all();
    }
    open_batch_->add(item.value, prevailing, names);
    if (open_batch_->rows() >= options_.batch_rows || open_batch_->is_full()) {
      seal();
    }
  }
}

void TapeRun::await_commit(const Report& summary) {
  post(Finished{engine::to_json(summary, as_keyword), texts_of(summary.notes, as_keyword)});
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || may_commit_; });
  if (!may_commit_) {
    throw Abandoned();
  }
}

void TapeRun::commit() {
  std::unique_lock lock(mutex_);
  may_commit_ = true;
  changed_.notify_all();
  lock.unlock();
  join();
  lock.lock();
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void TapeRun::join() noexcept {
  std::call_once(joined_, [this] { thread_.join(); });
}

void TapeRun::post(Event event) {
  const std::scoped_lock lock(mutex_);
  if (!std::holds_alternative<std::string>(event)) {
    seal();
  }
  events_.push_back(std::move(event));
  changed_.notify_all();
}

void TapeRun::seal() {
  if (open_batch_) {
    last_rows_ = open_batch_->rows();
    events_.emplace_back(std::move(*open_batch_).finish());
    open_batch_.reset();
    changed_.notify_all();
  }
}

TapeRun::Event TapeRun::next(std::chrono::nanoseconds patience) {
  if (is_forked()) {
    throw UsageError("this pass began before a fork. Call tapeline.read() in the child.");
  }
  const Clock::time_point limit = Clock::now() + patience;
  std::unique_lock lock(mutex_);
  while (events_.empty()) {
    const Clock::time_point due = open_batch_ ? opened_at_ + options_.batch_age : limit;
    if (open_batch_ && (failure_ || Clock::now() >= due)) {
      seal();
    } else if (failure_) {
      std::rethrow_exception(failure_);
    } else if (Clock::now() >= limit) {
      return Quiet{};
    } else {
      changed_.wait_until(lock, std::min(due, limit));
    }
  }
  if (closed_) {
    throw Abandoned();  // Closing stops the merge, and that is not the tape's end.
  }
  Event event = std::move(events_.front());
  events_.pop_front();
  changed_.notify_all();
  return event;
}

void TapeRun::close() noexcept {
  if (is_forked()) {
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }
  stop();
  join();
  const std::scoped_lock lock(mutex_);
  events_.clear();
  open_batch_.reset();
  failure_ = std::make_exception_ptr(Abandoned());
  changed_.notify_all();
}

}  // namespace tapeline::python
