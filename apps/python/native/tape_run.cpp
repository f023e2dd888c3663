#include "tape_run.hpp"

#include <algorithm>
#include <utility>

#include "json_reports.hpp"
#include "merge_flags.hpp"

namespace tapeline::python {
namespace {

constexpr std::ptrdiff_t most_unread = 2;

bool is_batch(const TapeRun::Event& event) noexcept {
  return std::holds_alternative<RowBatch>(event);
}

}  // namespace

job::MergeJob job_of(const std::vector<std::string>& flags, std::vector<std::string> inputs,
                     std::string folder) {
  cli::Parser parser("", "", "");
  cli::MergeCommand command;
  cli::add_merge_flags(parser.add_command("merge", "", ""), command);
  // The real inputs are kept from the parser, which could take one for a flag.
  std::vector<const char*> arguments{"merge", "input"};
  for (const std::string& flag : flags) {
    arguments.push_back(flag.c_str());
  }
  static_cast<void>(parser.parse(arguments));
  job::MergeJob job = std::move(command.job);
  job.inputs = std::move(inputs);
  job.folder = std::move(folder);
  job.records = job::Records::trades;
  job.outputs = {"null:"};
  job.unpinned = job.cpus.empty();  // Other threads and processes are at work beside it.
  return job;
}

TapeRun::TapeRun(job::MergeJob job, Options options) : job_(std::move(job)), options_(options) {
  const job::JobInputs inputs = job::inputs_of(job_);
  style_.floats = options.floats;
  if (job_.source_column) {
    std::ranges::transform(inputs.all, std::back_inserter(style_.sources.emplace()),
                           &job::JobInputs::Input::name);
  }
  schema_ = TradeColumns::schema_of(style_);
  if (inputs.any_is_live) {
    job_.idle = job_.idle.value_or(Idle::sleep);  // What spinning saves is lost in Python.
  }
  job_.abandon = &closed_;
  job_.on_trades = [this](auto trades, const NameTable& names) { take(trades, names); };
  if (options.may_restart) {
    job_.on_restart = [this] { post(Restart{}); };
  }
  job_.before_commit = [this](const job::MergeSummary& summary) { await_commit(summary); };
  progress_.say = [this](const std::string& sentence) { post(sentence); };
  thread_ = std::thread([this] { run(); });
}

void TapeRun::run() noexcept {
  try {
    static_cast<void>(job::run_merge(job_, progress_));
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void TapeRun::take(std::span<const Item<Trade>> trades, const NameTable& names) {
  std::unique_lock lock(mutex_);
  for (const Item<Trade>& item : trades) {
    if (!open_batch_) {
      changed_.wait(lock, [this] {
        return closed_ || std::ranges::count_if(events_, is_batch) < most_unread;
      });
      if (closed_) {
        throw job::Abandoned();
      }
      open_batch_.emplace(style_, last_rows_);
      opened_at_ = Clock::now();
      changed_.notify_all();
    }
    open_batch_->add(item.value, names);
    if (open_batch_->rows() >= options_.batch_rows || open_batch_->is_full()) {
      seal();
    }
  }
}

void TapeRun::await_commit(const job::MergeSummary& summary) {
  post(Finished{cli::stats_json(summary), summary.notes});
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || may_commit_; });
  if (!may_commit_) {
    throw job::Abandoned();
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
    throw job::UsageError("this pass began before a fork. Call tapeline.read() in the child.");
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
    throw job::Abandoned();  // Closing stops the merge, and that is not the tape's end.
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
  failure_ = std::make_exception_ptr(job::Abandoned());
  changed_.notify_all();
}

}  // namespace tapeline::python
