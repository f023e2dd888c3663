#include "progress_bar.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <iostream>
#include <mutex>
#include <string>

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace tapeline::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Reading = Progress::Reading;

std::string amount(double count, bool in_rows) {
  if (in_rows) {
    return fmt::format("{:.1f}M rows", count / 1e6);
  }
  return count < 1e9 ? fmt::format("{:.1f} MB", count / 1e6)
                     : fmt::format("{:.2f} GB", count / 1e9);
}

std::string clock_time(double seconds) {
  const long whole = std::lround(std::min(seconds, 359'999.0));
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string line_for(const Reading& reading, double rate) {
  constexpr std::size_t width = 20;
  const auto done = static_cast<double>(reading.done);
  const std::string figures =
      fmt::format("{}  {}/s", amount(done, reading.in_rows), amount(rate, reading.in_rows));
  if (reading.total.value_or(0) == 0) {
    return fmt::format("{}  {}", reading.stage, figures);
  }
  const double total = std::max(static_cast<double>(*reading.total), done);
  const std::string filled(static_cast<std::size_t>(done / total * width), '#');
  return fmt::format("{} [{:.<{}}] {:3}%  {}{}", reading.stage, filled, width,
                     static_cast<int>(100 * done / total), figures,
                     rate > 0 ? "  " + clock_time((total - done) / rate) + " left" : "");
}

// A line that wrapped could not be written over.
std::size_t columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1U : 79;
}

void draw_until_stopped(const std::stop_token& stop, const Progress& progress) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  Reading first;
  Clock::time_point since;
  bool drawn = false;
  while (!stopped.wait_for(lock, stop, 150ms, [&] { return stop.stop_requested(); })) {
    const std::optional<Reading> reading = progress.read();
    // A job in the background leaves the prompt alone.
    const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
    if (!reading || (foreground > 0 && foreground != ::getpgrp())) {
      continue;
    }
    if (reading->stage != first.stage || reading->done < first.done) {
      first = *reading;
      since = Clock::now();
      continue;
    }
    const std::chrono::duration<double> elapsed = Clock::now() - since;
    const double rate = static_cast<double>(reading->done - first.done) / elapsed.count();
    std::cerr << "\r" + line_for(*reading, rate).substr(0, columns()) + "\x1b[K";
    drawn = true;
  }
  if (drawn) {
    std::cerr << "\r\x1b[K";
  }
}

}  // namespace

ProgressBar::ProgressBar(const Progress& progress) {
  if (::isatty(STDERR_FILENO) != 0) {
    thread_ = std::jthread(draw_until_stopped, std::cref(progress));
  }
}

}  // namespace tapeline::cli
