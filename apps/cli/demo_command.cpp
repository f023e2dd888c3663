#include "demo_command.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>

#include <tapeline/feeds/errors.hpp>
#include <tapeline/feeds/words.hpp>

#include "generate_command.hpp"
#include "merge_command.hpp"
#include "messages.hpp"

namespace tapeline::cli {
namespace {

namespace fs = std::filesystem;

/// The user's directory, or a new one that goes when this does.
class Workspace {
 public:
  explicit Workspace(const std::optional<std::string>& chosen) : is_temporary_(!chosen) {
    std::string name = chosen ? *chosen : (fs::temp_directory_path() / "tapeline-XXXXXX").string();
    if (!chosen && ::mkdtemp(name.data()) == nullptr) {
      throw feeds::file_error(name, "create", errno);
    }
    path_ = name;
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    if (std::error_code ignored; is_temporary_) {
      fs::remove_all(path_, ignored);
    }
  }

  [[nodiscard]] const fs::path& path() const noexcept { return path_; }

 private:
  fs::path path_;
  bool is_temporary_;
};

/// Returns how many rows there are.
std::uint64_t require_same_lines(const fs::path& tape, const fs::path& truth) {
  std::ifstream ours(tape);
  std::ifstream theirs(truth);
  std::string line;
  std::string true_line;
  std::uint64_t number = 0;
  for (; !ours.fail() || !theirs.fail(); ++number) {
    if (std::getline(ours, line).fail() != std::getline(theirs, true_line).fail() ||
        (!ours.fail() && line != true_line)) {
      throw std::logic_error(
          fmt::format("line {} of the tape is '{}', and of the truth '{}'. Please report this bug.",
                      number + 1, line, true_line));
    }
  }
  if (number < 2) {
    throw feeds::file_error(tape.string(), "read", errno);
  }
  return number - 2;
}

std::string first_trades(const fs::path& quoted) {
  constexpr std::size_t shown = 10;
  constexpr std::string_view layout =
      "  {:<30}  {:<5}  {:<6}  {:>9}  {:>6}  {:>9}  {:<4}  {:>9}  {}\n";
  std::string table =
      fmt::format(layout, "ts_event", "venue", "symbol", "price", "size", "bid", "", "ask", "");
  std::ifstream lines(quoted);
  std::string line;
  std::getline(lines, line);
  for (std::size_t count = 0; count < shown && std::getline(lines, line); ++count) {
    std::array<std::string, feeds::trade_columns.size() + feeds::prevailing_columns.size()> field;
    std::istringstream fields(line);
    std::ranges::for_each(field, [&](std::string& one) { std::getline(fields, one, ','); });
    table += fmt::format(layout, feeds::iso_time(std::stoll(field[0])), field[2], field[3],
                         field[4], field[5], field[12], field[14], field[15], field[17]);
  }
  return table;
}

std::string threads_of(const Report& summary) {
  std::vector<std::string> threads;
  threads.reserve(summary.threads.size());
  for (const ThreadReport& thread : summary.threads) {
    threads.push_back(fmt::format("{} {}", fmt::join(thread.operators, " + "),
                                  thread.cpu ? fmt::format("on CPU {}", *thread.cpu) : "unpinned"));
  }
  return fmt::format("{}", fmt::join(threads, "; "));
}

}  // namespace

ExitCode run(const DemoCommand& command) {
  const Workspace workspace(command.directory);
  const fs::path tape = workspace.path() / "tape.csv";
  const market::Generated made = cli::generate(command.market, workspace.path());

  Job job;
  for (const std::string& input : made.merge_inputs) {
    job.input(workspace.path() / input);
  }
  const Job of_nbbo = Job(job).set("as", "nbbo").output(workspace.path() / "best.csv");
  const Job with_quotes = Job(job)
                              .set("with-quote")
                              .set("where", "bid > 0 and ask > 0 and venue != 'XPHL'")
                              .output(workspace.path() / "quoted.csv");
  job.output(tape);
  const auto start = std::chrono::steady_clock::now();
  const Report summary = run_with_a_bar(job);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  const std::uint64_t trades = require_same_lines(tape, workspace.path() / "truth.csv");
  static_cast<void>(run_with_a_bar(of_nbbo));
  const std::uint64_t changes =
      require_same_lines(workspace.path() / "best.csv", workspace.path() / "nbbo.csv");
  static_cast<void>(run_with_a_bar(with_quotes));

  const auto millions_a_second = [&](std::uint64_t count) {
    return static_cast<double>(count) / took.count() / 1e6;
  };
  print(fmt::format(
      "Generated  {} messages of NYSE Pillar, PSX ITCH and PHLX, on lines A and B\n"
      "           {} packets, after the lines lost {}\n"
      "Merged     tapeline merge {} -o tape.csv\n\n{}\n"
      "Ledger     {}\n"
      "Cores      {}\n"
      "Rate       {:.3f} s: {:.1f}M packets/s, {:.1f}M messages/s\n"
      "Checked    all {} trades and {} changes of the NBBO match the truth, byte for byte\n",
      made.messages, made.packets, made.lost_packets, fmt::join(made.merge_inputs, " "),
      first_trades(workspace.path() / "quoted.csv"), ledger_line(summary), threads_of(summary),
      took.count(), millions_a_second(made.packets), millions_a_second(made.messages), trades,
      changes));
  tell(summary.losses);
  return summary.losses.empty() ? ExitCode::done : ExitCode::lost;
}

}  // namespace tapeline::cli
